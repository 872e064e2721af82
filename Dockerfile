# The doors and their page, for amd64 and aarch64. See docs/guides/container.md.
ARG BUILD_FROM=debian:trixie-slim

FROM ${BUILD_FROM} AS base
# Debian keeps only the newest version of a package, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates openssl python3 tini tzdata \
    && apt-get clean && rm -rf /var/lib/apt/lists/*

FROM base AS build
# hadolint ignore=DL3008,DL3009
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
COPY . /source
RUN python3 -m venv /opt/edgeface/venv && /source/scripts/fill-environment /opt/edgeface/venv page

FROM base
COPY --from=build /opt/edgeface /opt/edgeface
COPY blueprints /opt/edgeface/blueprints
COPY scripts/start-container /opt/edgeface/
# With these links, every command finds its files where a Pi has them.
RUN useradd --uid 10001 --home-dir /var/lib/edgeface --no-create-home --groups video edgeface \
    && chmod -R a+rX /opt/edgeface/blueprints /opt/edgeface/start-container \
    && install -d -m 700 -o edgeface -g edgeface /data \
    && ln -s /data/settings /etc/edgeface \
    && ln -s /data/state /var/lib/edgeface \
    && ln -sf /data/machine-id /etc/machine-id
# Uploads wait in TMPDIR, and /tmp can be in memory.
ENV PATH=/opt/edgeface/venv/bin:$PATH \
    HOME=/var/lib/edgeface \
    TMPDIR=/data/tmp \
    RUNTIME_DIRECTORY=/dev/shm/edgeface \
    EDGEFACE_BLUEPRINTS=/opt/edgeface/blueprints \
    EDGEFACE_CONTAINER=1
VOLUME /data
EXPOSE 8443
HEALTHCHECK --interval=15s --start-period=90s \
    CMD ["sh", "-c", "find $RUNTIME_DIRECTORY/healthy -mmin -1 | grep -q ."]
# There is no USER, since the Supervisor's folders need root for a moment. This gives it up.
ENTRYPOINT ["/opt/edgeface/start-container"]
CMD ["edgeface", "container"]
