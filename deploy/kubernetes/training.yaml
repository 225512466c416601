# Imports what is on the volume, and trains. For the first run: kubectl create job first --from=cronjob/recuse-training
apiVersion: batch/v1
kind: CronJob
metadata:
  name: recuse-training
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      template:
        metadata:
          labels: { app.kubernetes.io/component: training }
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            seccompProfile: { type: RuntimeDefault }
          volumes:
            - name: data
              persistentVolumeClaim: { claimName: recuse-data, readOnly: true }
            - name: scratch
              emptyDir: {}
            - name: database-ca
              secret: { secretName: recuse-database-ca, optional: true }
          initContainers:
            - &step
              name: import
              image: recuse
              args: [import, /data]
              env:
                - name: DATABASE_URL
                  valueFrom:
                    secretKeyRef: { name: recuse, key: DATABASE_URL }
              volumeMounts:
                - { name: data, mountPath: /data, readOnly: true }
                - { name: scratch, mountPath: /tmp }
                - { name: database-ca, mountPath: /etc/recuse, readOnly: true }
              resources:
                requests: { cpu: "2", memory: 2Gi }
                limits: { memory: 4Gi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
          containers:
            - <<: *step
              name: train
              args: [train, --threads=2]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: recuse-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
