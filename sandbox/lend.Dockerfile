# Lends BusyBox's version of each standard tool that a user's own image lacks.
ARG BASE
ARG TOOLS
FROM $TOOLS AS tools

FROM $BASE
USER 0
COPY --from=tools /bin/busybox /opt/busybox
RUN for tool in $(/opt/busybox --list); do \
      command -v "$tool" >/dev/null || /opt/busybox ln -s /opt/busybox "/bin/$tool"; \
    done
