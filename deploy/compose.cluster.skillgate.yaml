# yaml-language-server: $schema=./skillgate.schema.json
# The config that compose.cluster.yaml mounts. For Feishu, see skillgate.example.yaml.
log:
  format: json
llm:
  base_url: https://api.openai.com/v1
  api_key: ${OPENAI_API_KEY}
  model: ${OPENAI_MODEL}
telegram:
  token: ${TELEGRAM_BOT_TOKEN}
  admins: ${TELEGRAM_ADMINS}
http:
  metrics_listen: ":9090"   # for the health check and Prometheus; not published
store:
  postgres_url: postgres://skillgate:${POSTGRES_PASSWORD}@postgres/skillgate?sslmode=disable
