# Puts an agent's program on the PATH.
ARG BASE
ARG TOOLS
FROM $TOOLS AS tools

FROM $BASE
USER 0
ARG BINARY
COPY --from=tools /opt/agent /opt/agent
RUN mkdir -p /usr/local/bin && ln -sf "/opt/agent/$BINARY" /usr/local/bin/ && "/opt/agent/$BINARY" --version
