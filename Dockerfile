FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv
WORKDIR /src
# libtorch gets a layer of its own, so that a change to the source does not download it again.
COPY scripts/toolchain.py scripts/
RUN python3 scripts/toolchain.py libtorch
COPY . .
# The folder of `make dist`, which there is no need to compress.
RUN make build \
    && python3 scripts/dist.py target/release/recuse "$(python3 scripts/toolchain.py libtorch)" target/dist --no-archive \
    && mv target/dist/recuse-* /dist

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/recuse recuse
COPY --from=build /dist /opt/recuse
ENV PATH=/opt/recuse/bin:$PATH
USER 10001
WORKDIR /var/lib/recuse
# Listening beyond loopback needs RECUSE_ADMIN_KEY.
ENV RECUSE_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
    CMD ["curl", "--fail", "--silent", "--output", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["recuse"]
CMD ["serve"]
