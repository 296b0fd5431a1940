# Build from the root of the repository: docker build -f docker/Dockerfile -t tickwire .

FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
        ca-certificates cmake dpkg-dev file gcc libc6-dev ninja-build nodejs npm pkg-config \
        libdw-dev libjansson-dev libmsgpack-dev libsqlite3-dev libssl-dev libuv1-dev libwebsockets-dev \
        libchipmunk-dev libcurl4-openssl-dev libxxhash-dev libzstd-dev
WORKDIR /source
COPY . .
RUN cmake -S . -B build -G Ninja -DTICKWIRE_TESTS=OFF && cmake --build build --target package

FROM debian:12-slim
COPY --from=build /source/build/tickwire_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl /tmp/tickwire_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/tickwire_*.deb \
    && useradd --uid 10001 --no-create-home tickwire \
    && install -d -o tickwire -g tickwire /data
USER 10001:10001
VOLUME /data
# Only the players' port. The debugger's stays on the container's loopback.
ENV TICKWIRE_PLAY_LISTEN=0.0.0.0:7471 TICKWIRE_LOG_FORMAT=json
EXPOSE 7471
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s CMD ["curl", "-fsS", "http://127.0.0.1:7470/healthz"]
ENTRYPOINT ["tickwire"]
CMD ["serve", "arena", "--data", "/data/world.tw"]
