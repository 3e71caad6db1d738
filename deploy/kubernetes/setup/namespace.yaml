# The files of this folder are in no overlay, so that `kubectl delete -k` deletes no data.
apiVersion: v1
kind: Namespace
metadata:
  name: placewise
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
