apiVersion: apps/v1
kind: Deployment
metadata:
  name: recuse-worker
spec:
  replicas: 2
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
