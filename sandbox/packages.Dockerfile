# The packages that a skill's config lists, for both arms. An ES import ignores NODE_PATH, but finds /node_modules.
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
    if [ -n "$NPM" ]; then npm install --global $NPM; [ -e /node_modules ] || ln -s "$(npm root --global)" /node_modules; fi
