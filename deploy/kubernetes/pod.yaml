# What replicas and workers have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      # A service called recuse would set variables such as RECUSE_PORT.
      enableServiceLinks: false
      # Five seconds before the signal, and 20 to drain.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - name: scratch
          emptyDir: {}
        - name: database-ca
          secret: { secretName: recuse-database-ca, optional: true }
      containers:
        - name: recuse
          image: recuse
          ports:
            - { name: http, containerPort: 8080 }
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: recuse, key: DATABASE_URL }
            - { name: RECUSE_LOG_JSON, value: "true" }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
            - { name: database-ca, mountPath: /etc/recuse, readOnly: true }
          # A replica answers only once it has loaded the model.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
