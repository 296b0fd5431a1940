# Takes the place of one room, on the fullest host that has one: kubectl create -f host-allocation.yaml -o yaml prints its
# address and port. The match's players then POST to /match there, with a code of their own.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  scheduling: Packed
  priorities:
    - { type: Counter, key: rooms, order: Ascending }
  selectors:
    - gameServerState: Allocated
      matchLabels: { agones.dev/fleet: arena-hosts }
      counters: { rooms: { minAvailable: 1 } }
    - gameServerState: Ready
      matchLabels: { agones.dev/fleet: arena-hosts }
      counters: { rooms: { minAvailable: 1 } }
  counters:
    rooms: { action: Increment, amount: 1 }
