apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: triton
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: triton}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [gateway, indexer]}]
      ports: [{port: 8001}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-triton
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [gateway, indexer]}]
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: triton}
      ports: [{port: 8001}]
