# Gateways and the indexer. Alone, they run the models and scan the vectors in process.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: placewise
resources:
  - gateway.yaml
  - indexer.yaml
  - network.yaml
configMapGenerator:
  - name: settings # its name carries a hash, so a change restarts the pods
    literals:
      - PLACEWISE_STORAGE=file:///published/home
      - PLACEWISE_HEALTH_PORT=50053
      - PLACEWISE_METRICS_PORT=9090
