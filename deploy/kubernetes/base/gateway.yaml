apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  # No replicas: each apply would undo the autoscaler.
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gateway}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named placewise would set PLACEWISE_PORT
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 80
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gateway}
      containers:
        - name: gateway
          image: placewise
          args: [gateway]
          envFrom:
            - configMapRef: {name: settings}
          env:
            - {name: PLACEWISE_INDEXER_ADDRESS, value: "indexer:50052"}
            - name: PLACEWISE_WATCH_TOKEN
              valueFrom:
                secretKeyRef: {name: placewise, key: watch-token}
            # Unset, these two would follow the node's cores.
            - name: PLACEWISE_WORKERS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
            - name: PLACEWISE_RERANK_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            grpc: {port: 50053}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50053, service: liveness}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Serve on until every client can know the successor: DNS caches for up to 30 s, and gRPC asks it at
            # most every 30 s.
            preStop:
              sleep: {seconds: 60}
          resources:
            requests: {cpu: "2", memory: 1Gi, ephemeral-storage: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: published, mountPath: /published, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - name: published
          persistentVolumeClaim: {claimName: published}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  clusterIP: None # DNS lists every ready pod, and the client balances its calls
  selector: {app.kubernetes.io/name: gateway}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: gateway}
