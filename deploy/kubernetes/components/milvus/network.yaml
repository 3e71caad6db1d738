apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-milvus
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [gateway, indexer]}]
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: milvus}
      ports: [{port: 19530}]
