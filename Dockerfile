# The runner: skill-eval itself, for CI. Its sandboxes are sibling containers, made through the Docker socket.
FROM debian:bookworm-slim

RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git python3-venv \
 && rm -rf /var/lib/apt/lists/* \
 && python3 -m venv /opt/skill-eval

COPY . /src
RUN /opt/skill-eval/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src

ENV PATH=/opt/skill-eval/bin:$PATH HOME=/tmp
WORKDIR /repo
ENTRYPOINT ["sh", "/src/runner-entrypoint.sh"]
