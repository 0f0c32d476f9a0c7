# Holds BusyBox, for lend.Dockerfile.
ARG BASE
FROM $BASE
RUN apt-get update && apt-get install -y --no-install-recommends busybox-static
