apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  template:
    spec:
      containers:
        - name: gateway
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: s3-reader}
          volumeMounts:
            - {mountPath: /published, $patch: delete}
      volumes:
        - {name: published, $patch: delete}
