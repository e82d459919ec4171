# yaml-language-server: $schema=./skillgate.schema.json
#
# Copy this file to skillgate.yaml, and put the variables in a .env beside it.
# docs/configuration.md lists every key.

data_dir: ./data          # relative paths start at this file's folder
timezone: UTC             # or a zone such as Asia/Shanghai

llm:
  base_url: https://api.openai.com/v1   # any OpenAI-compatible API
  api_key: ${OPENAI_API_KEY}            # or ${file:/run/secrets/openai_key}
  model: ${OPENAI_MODEL}
  context_tokens: 128000

agent:
  instructions: Answer briefly, in the language of the question.

# A platform is on when it has credentials. Remove the one that you do not use.
telegram:
  token: ${TELEGRAM_BOT_TOKEN}
  admins: ${TELEGRAM_ADMINS}   # write to the bot to learn your id
  allow: []                    # more user or chat ids; "*" is everyone

# feishu:
#   app_id: ${FEISHU_APP_ID}
#   app_secret: ${FEISHU_APP_SECRET}
#   admins: ${FEISHU_ADMINS}

# An MCP server is a skill, here mcp_tickets. By default only admins may use it.
# mcp:
#   tickets:
#     description: Look up and file tickets
#     command: ticket-server
#     args: [--project, ops]

# access:
#   mcp_tickets: {who: everyone, sessions: ["feishu::*"], approve: true}

# budget:
#   user_daily_tokens: 500000

# http:
#   listen: 127.0.0.1:8080   # /healthz, /readyz, /metrics and webhooks
