# Milvus's chart does not promise the restricted Pod Security level, so it has its own namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: milvus
---
# Milvus's password does not guard its etcd or its management port.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: milvus
  namespace: milvus
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: placewise}
      ports: [{port: 19530}]
