# One node on SQLite. Put the variables of compose.skillgate.yaml in a .env in
# this folder, then: docker compose up -d
name: skillgate

services:
  skillgate:
    image: skillgate:local
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: .env
    volumes:
      - ./compose.skillgate.yaml:/var/lib/skillgate/skillgate.yaml:ro
      - data:/var/lib/skillgate/data
    restart: unless-stopped
    stop_grace_period: 60s
    init: true   # reaps what MCP servers leave behind
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9090/healthz"]
      interval: 30s
      timeout: 5s

volumes:
  data:
