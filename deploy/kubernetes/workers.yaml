apiVersion: apps/v1
kind: Deployment
metadata:
  name: recuse-worker
spec:
  replicas: 2
  # A new release upgrades the database, which the old one cannot use. A worker that stops hands its jobs back.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: worker }
    spec:
      containers:
        - name: recuse
          args: [worker, "--probes=0.0.0.0:8080", --threads=2]
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { memory: 4Gi }
