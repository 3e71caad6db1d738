# For the chart zilliztech/milvus, 2.6 or later: one Milvus pod, with etcd and MinIO. See docs/deployment.md.
cluster: {enabled: false}
pulsarv3: {enabled: false}
woodpecker: {enabled: true}
streaming: {enabled: true}
etcd: {replicaCount: 1}
minio: {mode: standalone}
standalone:
  messageQueue: woodpecker
  resources:
    requests: {cpu: "2", memory: 8Gi}
  extraEnv:
    - name: COMMON_SECURITY_DEFAULTROOTPASSWORD # read at the first start only
      valueFrom:
        secretKeyRef: {name: milvus-root, key: password}
extraConfigFiles:
  user.yaml: |
    common:
      security:
        authorizationEnabled: true
