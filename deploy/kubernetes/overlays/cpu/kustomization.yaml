apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: placewise
resources:
  - ../../base
components:
  - ../../components/triton
  - ../../components/milvus
patches:
  # One copy of the int8 reranker for each core that a Triton pod requests.
  - patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: indexer}
      spec:
        template:
          spec:
            initContainers:
              - name: export
                args: [triton, export, /models/repository, --cpu, --instances=4]
