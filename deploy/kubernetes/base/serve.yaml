apiVersion: apps/v1
kind: Deployment
metadata:
  name: filehub-serve
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/component: serve }
  template:
    metadata:
      labels: { app.kubernetes.io/component: serve }
    spec:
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
          args: [serve]
          ports:
            - { name: http, containerPort: 8080 }
          resources:
            requests: { cpu: 50m, memory: 320Mi }
            # A job that is triggered over HTTP runs in this pod, so there is room for one of each.
            limits: { memory: 5Gi }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: filehub
spec:
  selector: { app.kubernetes.io/component: serve }
  ports:
    - { name: http, port: 8080, targetPort: http }
