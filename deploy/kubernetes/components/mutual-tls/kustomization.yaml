# In place of ../tls: every caller also needs a certificate from the same authority.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../tls
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - PLACEWISE_TLS_CLIENT_CA=/tls/ca.crt
patches:
  - target: {kind: Deployment, name: triton}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --grpc-use-ssl-mutual=true}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --grpc-root-cert=/tls/ca.crt}
