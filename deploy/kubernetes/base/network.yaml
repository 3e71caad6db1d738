# Selecting every pod denies whatever no policy allows.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {placewise/monitoring: "true"}
      ports: [{port: metrics}]
  egress:
    # To any address, because some clusters answer DNS on the node.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: gateway}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {placewise/client: "true"}
      ports: [{port: 50051}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: indexer}
      ports: [{port: 50052}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: indexer
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: indexer}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: gateway}
        - namespaceSelector:
            matchLabels: {placewise/admin: "true"}
      ports: [{port: 50052}]
  egress:
    # Sources on the public internet. An admin chooses their URLs, which must not reach the cluster's insides.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports: [{port: 443}]
