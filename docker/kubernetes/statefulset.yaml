# A lasting world. It needs no Agones: a Fleet's pods lose their disks, and this one keeps its own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: world
spec:
  serviceName: world
  replicas: 1 # One process to a world file.
  selector:
    matchLabels: { app: world }
  template:
    metadata:
      labels: { app: world }
    spec:
      terminationGracePeriodSeconds: 30
      securityContext:
        fsGroup: 10001
      containers:
        - name: world
          image: tickwire # Push it to your registry, and name that here.
          args: [serve, arena, --data, /data/world.tw]
          ports:
            - { name: play, containerPort: 7471 }
          env:
            - name: TICKWIRE_TICKET_SECRET
              valueFrom:
                secretKeyRef: { name: tickwire, key: ticket-secret }
            - name: TICKWIRE_WORKERS
              value: "1"
          volumeMounts:
            - { name: data, mountPath: /data }
          # /healthz is on the debugger's port, which listens on the pod's loopback, so the probes run inside.
          startupProbe:
            exec: { command: [curl, -fsS, "http://127.0.0.1:7470/healthz"] }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            exec: { command: [curl, -fsS, "http://127.0.0.1:7470/healthz"] }
            periodSeconds: 10
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: world
spec:
  clusterIP: None
  selector: { app: world }
  ports:
    - { name: play, port: 7471, targetPort: play }
