# Fits a user's own image for the agent. It fails if a tool that moves files in and out is missing.
ARG BASE
FROM $BASE
USER 0
RUN for tool in base64 cat chmod find grep head ln mkdir rm setsid stat tail tar xargs; do \
      command -v $tool || exit 1; \
    done; \
    grep -qs '^[^:]*:[^:]*:1000:' /etc/passwd || echo agent:x:1000:1000::/home/agent:/bin/sh >>/etc/passwd
