# The only writer. It has no disruption budget, which would block a drain: gateways serve without it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: indexer
spec:
  replicas: 1
  serviceName: indexer
  podManagementPolicy: Parallel # by default, an update waits for the broken pod that it would mend
  selector:
    matchLabels: {app.kubernetes.io/name: indexer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: indexer}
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
      containers:
        - name: indexer
          image: placewise
          args: [indexer]
          envFrom:
            - configMapRef: {name: settings}
          env:
            - name: PLACEWISE_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: placewise, key: admin-token}
            - name: PLACEWISE_WATCH_TOKEN
              valueFrom:
                secretKeyRef: {name: placewise, key: watch-token}
          ports:
            - {name: grpc, containerPort: 50052}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            grpc: {port: 50053}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50053, service: liveness}
            timeoutSeconds: 10
            failureThreshold: 18 # a build can keep the process busy
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: published, mountPath: /published}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: published
          persistentVolumeClaim: {claimName: published}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    # The edit log and the lock need a local file system. The claim outlives the StatefulSet.
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: indexer
spec:
  # Not headless: a restarted pod is at the address that gateways already know.
  selector: {app.kubernetes.io/name: indexer}
  ports:
    - {name: grpc, port: 50052, appProtocol: grpc}
