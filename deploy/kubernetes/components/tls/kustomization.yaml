# TLS for the gateways, the indexer and Triton, from the Secret placewise-tls. List it after the other components.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - PLACEWISE_TLS_CERT=/tls/tls.crt
      - PLACEWISE_TLS_KEY=/tls/tls.key
      - PLACEWISE_TLS_CA=/tls/ca.crt
      - PLACEWISE_TRITON_TLS=true
patches:
  - target: {kind: Deployment|StatefulSet, name: gateway|indexer|triton}
    patch: |
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: tls, secret: {secretName: placewise-tls}}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: tls, mountPath: /tls, readOnly: true}
  - target: {kind: Deployment, name: triton}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --grpc-use-ssl=true}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --grpc-server-cert=/tls/tls.crt}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --grpc-server-key=/tls/tls.key}
