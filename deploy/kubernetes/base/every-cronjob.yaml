apiVersion: batch/v1
kind: CronJob
metadata:
  name: every-cronjob
spec:
  # Keep this the same as timezone in filehub.toml.
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # Exit code 2 means wrong settings, which no retry mends.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: { operator: In, values: [2] }
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          # filehub ends within 20 s of SIGTERM.
          terminationGracePeriodSeconds: 30
          securityContext:
            runAsNonRoot: true
            runAsUser: 1993
            runAsGroup: 1993
            fsGroup: 1993
            seccompProfile: { type: RuntimeDefault }
          volumes:
            - name: settings
              configMap: { name: filehub-settings }
            - name: mappers
              configMap: { name: filehub-mappers }
            - name: keys
              secret: { secretName: filehub-keys, optional: true }
            - name: work
              emptyDir: { sizeLimit: 10Gi }
          containers:
            - name: filehub
              image: filehub
              envFrom:
                - secretRef: { name: filehub }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: settings, mountPath: /etc/filehub/filehub.toml, subPath: filehub.toml, readOnly: true }
                - { name: mappers, mountPath: /etc/filehub/mappers, readOnly: true }
                - { name: keys, mountPath: /etc/filehub/keys, readOnly: true }
                - { name: work, mountPath: /tmp }
