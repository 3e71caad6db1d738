apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: placewise
resources:
  - ../../base
components:
  - ../../components/triton
  - ../../components/milvus
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: triton}
      spec:
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: triton
                resources:
                  limits: {nvidia.com/gpu: 1}
