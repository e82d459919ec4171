# compose.yaml with the shell: docker compose -f compose.shell.yaml up -d
name: skillgate

services:
  skillgate:
    extends: {file: compose.yaml, service: skillgate}
    image: skillgate:shell
    build:
      target: shell
    volumes:
      - ./compose.shell.skillgate.yaml:/var/lib/skillgate/skillgate.yaml:ro
    # Docker's defaults refuse the namespaces, the mounts and the fresh /proc that
    # bubblewrap needs. The container still has no capability, and no root.
    security_opt:
      - seccomp=./seccomp.shell.json
      # On an Ubuntu 24.04 host, see README.md.
      - apparmor=${SKILLGATE_APPARMOR:-unconfined}
      - systempaths=unconfined
    # Hard limits on the bot and all its commands together.
    mem_limit: 4g
    pids_limit: 4096

volumes:
  data:
