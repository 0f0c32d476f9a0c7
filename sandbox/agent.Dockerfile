# Claude Code or Codex, from its makers' wheel.
ARG BASE
ARG INSTALLER
FROM $INSTALLER AS wheel
ARG WHEEL
RUN python3 -m pip install --no-deps --no-cache-dir --only-binary :all: --target /opt/agent "$WHEEL"

FROM $BASE
USER 0
ARG BINARY
COPY --from=wheel /opt/agent /opt/agent
RUN mkdir -p /usr/local/bin && ln -sf "/opt/agent/$BINARY" /usr/local/bin/ && "/opt/agent/$BINARY" --version
