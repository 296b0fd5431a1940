# Keeps space for 25 more rooms, on up to 20 hosts.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: arena-hosts
spec:
  fleetName: arena-hosts
  policy:
    type: Counter
    counter:
      key: rooms
      bufferSize: 25
      minCapacity: 50
      maxCapacity: 1000
