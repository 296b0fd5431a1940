# Matches: one world to a pod, gone when the match ends.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: play
          containerPort: 7471
          protocol: TCP # The default is UDP.
      health:
        initialDelaySeconds: 15
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players: # The server keeps the count up to date.
          count: 0
          capacity: 1000 # As --max-players.
      template:
        spec:
          terminationGracePeriodSeconds: 30
          containers:
            - name: world
              image: tickwire # Push it to your registry, and name that here.
              args: [serve, arena]
              env:
                - name: TICKWIRE_TICKET_SECRET
                  valueFrom:
                    secretKeyRef: { name: tickwire, key: ticket-secret }
                - name: TICKWIRE_WORKERS
                  value: "1"
              resources:
                requests: { cpu: "1", memory: 512Mi }
                limits: { memory: 1Gi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
