# Inference in Triton. The overlays say on what.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - triton.yaml
  - network.yaml
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - PLACEWISE_TRITON_ADDRESS=triton:8001
patches:
  - path: indexer-patch.yaml
