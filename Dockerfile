FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv
WORKDIR /src
# libtorch gets a layer of its own, so that a change to the source does not download it again.
COPY scripts/toolchain.py scripts/
RUN python3 scripts/toolchain.py libtorch
COPY . .
RUN make build

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/recuse recuse
# The binary finds libtorch at the path where it was built against it.
COPY --from=build /opt/recuse/libtorch-2.13.0/lib /opt/recuse/libtorch-2.13.0/lib
COPY --from=build /src/target/release/recuse /usr/local/bin/recuse
USER 10001
WORKDIR /var/lib/recuse
# Listening beyond loopback needs RECUSE_ADMIN_KEY.
ENV RECUSE_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
    CMD ["curl", "--fail", "--silent", "--output", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["recuse"]
CMD ["serve"]
