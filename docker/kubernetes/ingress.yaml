# TLS in front of the lasting world's players. The debugger's port is in no Service: reach it with kubectl port-forward.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: world
spec:
  tls:
    - hosts: [play.example.com]
      secretName: play-example-com
  rules:
    - host: play.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: world
                port: { name: play }
