# At each start the indexer's pod adds its image's models to Triton's repository. Earlier versions stay.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: indexer
spec:
  template:
    spec:
      initContainers:
        - name: export
          image: placewise
          args: [triton, export, /models/repository]
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: indexer
          volumeMounts:
            - {name: models, mountPath: /models} # for `placewise triton publish`
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: models}
