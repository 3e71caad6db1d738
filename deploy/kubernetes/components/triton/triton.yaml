apiVersion: apps/v1
kind: Deployment
metadata:
  name: triton
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # an update needs no spare GPU
  selector:
    matchLabels: {app.kubernetes.io/name: triton}
  template:
    metadata:
      labels: {app.kubernetes.io/name: triton}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 100
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: triton}
      containers:
        - name: triton
          image: nvcr.io/nvidia/tritonserver:26.07-py3
          args:
            - tritonserver
            - --model-repository=/models/repository
            - --model-control-mode=poll # every pod loads a published version by itself
            - --repository-poll-secs=5
            - --strict-readiness=false # or loading a version would take every pod out at once
            - --grpc-max-connection-age=120000 # gateways look for new pods when a connection ends
          ports:
            - {name: grpc, containerPort: 8001}
            - {name: metrics, containerPort: 8002}
          startupProbe:
            httpGet: {port: 8000, path: /v2/health/live}
            failureThreshold: 60
          readinessProbe:
            httpGet: {port: 8000, path: /v2/health/ready}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {port: 8000, path: /v2/health/live}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep: {seconds: 60} # as a gateway does
          resources:
            requests: {cpu: "4", memory: 4Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: models}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: triton
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: triton}
  ports:
    - {name: grpc, port: 8001, appProtocol: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: triton
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: triton}
