# Rooms: each pod is a `tickwire host` with many matches.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena-hosts
spec:
  replicas: 1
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
      counters: # The host keeps both counts up to date.
        rooms:
          count: 0
          capacity: 50 # As --max-rooms.
        players:
          count: 0
          capacity: 800 # That many times --room-players.
      template:
        spec:
          terminationGracePeriodSeconds: 330 # Beyond --drain-seconds.
          containers:
            - name: host
              image: tickwire # Push it to your registry, and name that here.
              args: [host, arena, --max-rooms, "50", --room-players, "16", --drain-seconds, "300"]
              env:
                - name: TICKWIRE_TICKET_SECRET
                  valueFrom:
                    secretKeyRef: { name: tickwire, key: ticket-secret }
              resources:
                requests: { cpu: "2", memory: 2Gi }
                limits: { memory: 4Gi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
