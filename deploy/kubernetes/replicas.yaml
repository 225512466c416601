apiVersion: apps/v1
kind: Deployment
metadata:
  name: recuse
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: replica }
  # A new release upgrades the database, which the old one cannot use. See docs/deployment.md for rolling restarts.
  strategy: { type: Recreate }
  template:
    metadata:
      labels: { app.kubernetes.io/component: replica }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/component: replica }
      containers:
        - name: recuse
          args: [serve, --no-jobs, "--listen=0.0.0.0:8080"]
          env:
            - name: RECUSE_ADMIN_KEY
              valueFrom:
                secretKeyRef: { name: recuse, key: RECUSE_ADMIN_KEY }
            - name: RECUSE_SERVE_KEY
              valueFrom:
                secretKeyRef: { name: recuse, key: RECUSE_SERVE_KEY, optional: true }
            - name: RECUSE_READ_KEY
              valueFrom:
                secretKeyRef: { name: recuse, key: RECUSE_READ_KEY, optional: true }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          # Time for the endpoint to be taken out of the service before new connections are refused.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: recuse
spec:
  selector: { app.kubernetes.io/component: replica }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: recuse
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: recuse }
  minReplicas: 2
  # PostgreSQL has 97 connections to give by default. A replica takes up to 12, and a worker or a training up to 9.
  # So four replicas, two workers, one of each that is still stopping, and a training take 96 at most.
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: recuse
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: replica }
