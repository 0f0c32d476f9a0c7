# Lends an image the Perl interpreter that runs the relay's forwarder. It brings its own libraries, so that it
# runs on any Linux, and stays off the agent's PATH.
ARG BASE
ARG TOOLS
FROM $TOOLS AS tools
RUN mkdir -p /opt/relay/bin && cd /opt/relay \
 && cp -L /usr/bin/perl $(ldd /usr/bin/perl | grep -o '/[^ ]*') . \
 && printf '#!/bin/sh\nexec /opt/relay/%s --library-path /opt/relay /opt/relay/perl "$@"\n' ld-* >bin/perl \
 && chmod +x bin/perl

FROM $BASE
COPY --from=tools /opt/relay /opt/relay
