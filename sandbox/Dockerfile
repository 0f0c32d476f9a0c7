# The agent's default image. Its tag is a hash of this file, so a change here builds a new one on next use.
FROM debian:bookworm-slim

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates curl git jq nodejs npm procps python-is-python3 python3-pip python3-venv unzip \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 1000 --create-home --shell /bin/bash agent \
 && install -d -o agent -g agent /workspace /skills

ENV LANG=C.UTF-8 \
    NODE_PATH=/usr/local/lib/node_modules \
    PIP_BREAK_SYSTEM_PACKAGES=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1
