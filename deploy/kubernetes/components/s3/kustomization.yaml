# Releases in a bucket, in place of the volume `published`. Your overlay sets PLACEWISE_STORAGE=s3://BUCKET/PREFIX.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - network.yaml
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - PLACEWISE_POLL_INTERVAL_S=10 # each look is billed, and the indexer tells gateways of changes at once
patches:
  - path: gateway-patch.yaml
  - path: indexer-patch.yaml
