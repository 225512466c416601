apiVersion: apps/v1
kind: Deployment
metadata:
  name: recuse-worker
spec:
  replicas: 2
  # A worker that stops hands its jobs back, so none needs a stand-in.
  strategy:
    rollingUpdate: { maxUnavailable: 1, maxSurge: 0 }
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
