# Vector search in the Milvus that ../../milvus-values.yaml installs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - network.yaml
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - PLACEWISE_MILVUS_URI=http://milvus.milvus:19530
patches:
  - target: {kind: Deployment|StatefulSet, name: gateway|indexer}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: PLACEWISE_MILVUS_TOKEN
          valueFrom:
            secretKeyRef: {name: placewise, key: milvus-token}
