# The packages that a skill's config lists, for both arms.
ARG BASE
FROM $BASE
USER 0
ARG APT
ARG PIP
ARG NPM
RUN set -ef; \
    if [ -n "$APT" ]; then \
      apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $APT; \
    fi; \
    if [ -n "$PIP" ]; then python3 -m pip install --no-cache-dir $PIP; fi; \
    if [ -n "$NPM" ]; then npm install --global $NPM; fi
