# The arena with a lasting world. docs/deploying.md says how to start it.
name: tickwire

services:
  world:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: tickwire
    environment:
      TICKWIRE_LISTEN: 0.0.0.0:7470
      TICKWIRE_TOKEN: ${TICKWIRE_TOKEN:?set it to a long random string, the debugger's password}
      TICKWIRE_TICKET_SECRET: ${TICKWIRE_TICKET_SECRET:?set it to the secret that signs players' tickets}
    ports:
      - "127.0.0.1:7470:7470" # The debugger, for this machine only.
      - "7471:7471"
    volumes:
      - world:/data
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  world:
