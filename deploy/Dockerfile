# Build from the repository's root: docker build --file deploy/Dockerfile --tag edgewise:local .

FROM node:22-trixie-slim AS node

FROM python:3.11-slim-trixie AS build
# The wheel's build makes the web console.
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx
WORKDIR /source
COPY requirements.lock .
RUN pip wheel --no-cache-dir --no-deps --require-hashes --requirement requirements.lock --wheel-dir /wheels
COPY . .
# From these wheels alone, which gives the locked versions and leaves out the tools for development.
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheels . \
    && python -m venv /opt/edgewise \
    && /opt/edgewise/bin/pip install --no-cache-dir --no-index --find-links /wheels edgewise

FROM python:3.11-slim-trixie
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 edgewise \
    && useradd --uid 10001 --gid 10001 --create-home --home-dir /var/lib/edgewise edgewise \
    && install --directory --owner edgewise --group edgewise /var/cache/edgewise
COPY --from=build /opt/edgewise /opt/edgewise
ENV PATH=/opt/edgewise/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    EDGEWISE_HOME=/var/lib/edgewise \
    EDGEWISE_CACHE=/var/cache/edgewise
USER 10001:10001
WORKDIR /var/lib/edgewise
EXPOSE 8470
ENTRYPOINT ["edgewise"]
CMD ["--help"]
