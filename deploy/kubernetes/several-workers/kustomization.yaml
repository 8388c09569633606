# Three pods share each intake run. They claim files in PostgreSQL, so each file goes to one of them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: batch/v1
      kind: CronJob
      metadata:
        name: filehub-intake
      spec:
        jobTemplate:
          spec:
            parallelism: 3
            completions: 3
            # With a limit for the whole Job, one worker's failure would stop the others.
            completionMode: Indexed
            backoffLimitPerIndex: 0
            backoffLimit: null
