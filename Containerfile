FROM docker.io/denoland/deno:debian-2.9.6

# Debian keeps only the latest version of a package, so a pin would break the build at the next security update.
# hadolint ignore=DL3008
RUN apt-get update \
  && apt-get install -y --no-install-recommends libxslt1.1 libmimalloc-dev tini \
  && rm -rf /var/lib/apt/lists/*

ENV DENO_DIR=/opt/filehub-cache DENO_NO_UPDATE_CHECK=1 FILEHUB_CONFIG=/etc/filehub/filehub.toml

# The program alone: with no settings in the image, no pod can fall back on a database that dies with it.
WORKDIR /opt/filehub
COPY deno.json deno.lock THIRD-PARTY.md ./
COPY bin bin
COPY commands commands
COPY jobs jobs
COPY lib lib
COPY sql sql

# Every module is named, because workers are in no job's import graph.
RUN find commands jobs lib -name '*.ts' -exec deno install --quiet --frozen --entrypoint {} + \
  && deno run --allow-read bin/shell-launcher.js >/usr/local/bin/filehub \
  && chmod 755 /usr/local/bin/filehub \
  && chmod -R a+rX . "$DENO_DIR"

WORKDIR /etc/filehub
# The base image's user, by number so that Kubernetes can tell that it is not root.
USER 1993:1993
EXPOSE 8080
ENTRYPOINT ["tini", "-s", "--", "filehub"]
CMD ["--help"]
