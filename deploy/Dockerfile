# Build from the repository's root:
#   docker build -f deploy/Dockerfile -t skillgate .
FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X main.version=$VERSION" -o /out/skillgate ./cmd/skillgate

# The full image, with the shell, LibreOffice, Chromium and ffmpeg: add --target shell. It is Debian, whose C library Python's wheels expect.
FROM debian:trixie-slim AS shell
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git jq unzip wget zip poppler-utils \
        python3 python3-venv python3-defusedxml python3-lxml python3-openpyxl python3-pil python3-pypdf python3-requests python3-yaml \
        libreoffice-writer-nogui libreoffice-calc-nogui libreoffice-impress-nogui \
        fontconfig fonts-crosextra-caladea fonts-crosextra-carlito fonts-liberation fonts-dejavu-core fonts-noto-cjk \
        chromium ffmpeg \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/skillgate skillgate \
    && install -d -o skillgate -g skillgate -m 700 /var/lib/skillgate/data
COPY --from=build /out/skillgate /usr/local/bin/skillgate
USER 10001:10001
WORKDIR /var/lib/skillgate
VOLUME /var/lib/skillgate/data
ENTRYPOINT ["skillgate"]
CMD ["serve"]

# The default image. Alpine brings CA certificates, wget for health checks, and apk
# for what MCP servers need.
FROM alpine:3.22
# Charts and pictures of PDF pages need one Chinese font.
RUN apk add --no-cache font-noto-cjk \
    && find /usr/share/fonts -type f \( -name '*Serif*' -o -name '*Bold*' \) -delete
RUN adduser -D -u 10001 -h /var/lib/skillgate skillgate \
    && install -d -o skillgate -g skillgate -m 700 /var/lib/skillgate/data
COPY --from=build /out/skillgate /usr/local/bin/skillgate
USER 10001:10001
# Here the defaults find ./skillgate.yaml, if one is mounted, and ./data.
WORKDIR /var/lib/skillgate
VOLUME /var/lib/skillgate/data
ENTRYPOINT ["skillgate"]
CMD ["serve"]
