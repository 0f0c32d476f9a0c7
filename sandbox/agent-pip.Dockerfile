# Holds an agent from its makers' wheel for this image's platform, for agent.Dockerfile.
ARG BASE
FROM $BASE
ARG REQUIREMENT
RUN python3 -m pip install --no-deps --no-cache-dir --only-binary :all: --target /opt/agent "$REQUIREMENT"
