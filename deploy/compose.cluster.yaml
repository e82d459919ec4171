# Several nodes on PostgreSQL. Put the variables of compose.cluster.skillgate.yaml
# in a .env in this folder, then: docker compose -f compose.cluster.yaml up -d
name: skillgate-cluster

services:
  skillgate:
    extends:
      file: compose.yaml
      service: skillgate
    # Every node mounts the same data volume, which holds the sandboxes and the
    # skills. Across machines, it must be a network file system.
    volumes:
      - ./compose.cluster.skillgate.yaml:/var/lib/skillgate/skillgate.yaml:ro
    deploy:
      replicas: 3
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: skillgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, to letters and digits}
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, skillgate]
      interval: 5s

volumes:
  data:
  postgres:
