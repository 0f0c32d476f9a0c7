# Turns pages and documents into pictures. The fonts have the same widths as those that Office documents usually name.
FROM debian:bookworm-slim

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates chromium libreoffice-calc libreoffice-impress libreoffice-writer poppler-data poppler-utils \
      fonts-crosextra-caladea fonts-crosextra-carlito fonts-dejavu-core fonts-liberation2 fonts-noto-color-emoji \
      fonts-noto-core fonts-wqy-microhei libatomic1 python3-pip \
 && rm -rf /var/lib/apt/lists/*

RUN python3 -m pip install --break-system-packages --no-cache-dir playwright==1.66.1 \
 && useradd --uid 1000 --create-home agent

ENV LANG=C.UTF-8
