# Takes a ready server for a match: kubectl create -f allocation.yaml -o yaml prints its address and port.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - matchLabels:
        agones.dev/fleet: arena
  metadata:
    annotations: # They reach the game as entities.
      mode: deathmatch
