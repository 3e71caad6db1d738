# The indexer's pod writes both, as user 1000. Add a storageClassName if the default class has no ReadWriteMany.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: published # releases and edits, for the gateways. The s3 component does without it
  namespace: placewise
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: models # for Triton
  namespace: placewise
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
