# Holds an agent from its makers' npm package, for agent.Dockerfile. The agent gets a Node of its own, from
# conda-forge, because the image's may be too old or absent. The agent's commands still find the image's.
# It also gets ripgrep, which it would otherwise download.
ARG BASE
FROM $BASE
# Python's usual shutdown can abort while rattler's threads are still running, so it is skipped.
RUN python3 -m pip install --no-cache-dir py-rattler==0.30.2 \
 && python3 -c "import asyncio, os, rattler; \
wanted, machine = ['nodejs=22', 'ripgrep'], rattler.VirtualPackage.detect(); \
packages = asyncio.run(rattler.solve(['conda-forge'], wanted, virtual_packages=machine)); \
asyncio.run(rattler.install(packages, '/opt/agent', show_progress=False)); os._exit(0)" \
 && rm -rf /opt/agent/include /root/.cache
ARG REQUIREMENT
ARG BINARY
# Node has its own list of authorities, which lacks any that the base image was given, such as a company proxy's.
RUN export PATH=/opt/agent/bin:$PATH NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt \
 && npm install --global --prefix /opt/agent "$REQUIREMENT" \
 && if [ "$(head -c 2 "/opt/agent/$BINARY")" = '#!' ]; then \
      sed -i --follow-symlinks '1s|^#!.*node|#!/opt/agent/bin/node|' "/opt/agent/$BINARY"; \
    fi
