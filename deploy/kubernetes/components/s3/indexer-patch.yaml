apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: indexer
spec:
  template:
    spec:
      containers:
        - name: indexer
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: s3-writer}
          volumeMounts:
            - {mountPath: /published, $patch: delete}
      volumes:
        - {name: published, $patch: delete}
