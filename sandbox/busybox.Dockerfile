# Lends BusyBox's version of each standard tool that a user's own image lacks.
ARG BASE
FROM debian:bookworm-slim AS tools
RUN apt-get update && apt-get install -y --no-install-recommends busybox-static

FROM $BASE
USER 0
COPY --from=tools /bin/busybox /opt/busybox
RUN for tool in $(/opt/busybox --list); do \
      command -v "$tool" >/dev/null || /opt/busybox ln -s /opt/busybox "/bin/$tool"; \
    done
