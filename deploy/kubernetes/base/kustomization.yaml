# An overlay adds the image and the ConfigMaps filehub-settings and filehub-mappers: see ../example.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cronjobs.yaml
  - serve.yaml
patches:
  - path: every-cronjob.yaml
    target: { kind: CronJob }
labels:
  - pairs: { app.kubernetes.io/name: filehub }
    includeSelectors: true
