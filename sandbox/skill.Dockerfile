# A skill's own dependencies. No baseline without the skill uses this image.
ARG BASE
FROM $BASE
USER 0
COPY skills /skills
COPY setup.sh /tmp/setup.sh
RUN mkdir -p /home/agent && HOME=/home/agent sh -e /tmp/setup.sh && rm /tmp/setup.sh \
 && chown -R 1000:1000 /skills /home/agent
