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
  # price: {input: 0.75, cached_input: 0.075, output: 4.50}   # your model's, for a million tokens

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
#   tracker:
#     description: Search the issue tracker
#     url: https://mcp.example.org/mcp
#     oauth: {per: person}   # each person signs in with /connect tracker

# An HTTP API with an OpenAPI description is a skill too, here api_billing.
# apis:
#   billing:
#     description: Look up orders and refund them
#     spec: ./billing.yaml
#     base_url: https://billing.corp
#     operations: [getOrder, refund]

# Commands in a sandbox, for admins. It needs Linux, bubblewrap and a user who is not root.
# shell:
#   enabled: true
#   hosts: [wttr.in]   # what commands may reach; docs/shell.md adds secrets

# access:
#   mcp_tickets: {who: everyone, sessions: ["feishu::*"], approve: true}

# budget:
#   user_daily_tokens: 5000000   # the default; 0 is no cap
#   currency: USD   # user_daily_cost, daily_cost and monthly_cost need a price on every model

# Further models, which /model offers, and settings for some chats.
# models:
#   smart: {model: a-larger-model, who: everyone}

# profiles:
#   - sessions: ["tg::-100123", "tg::-100123::*"]
#     instructions: You are the sales desk.
#     model: smart
#     skills: [cap_files, "sales-*"]

# Another system posts to /hooks/ci, and the chat hears of it. It needs http.listen.
# hooks:
#   ci:
#     secret: ${CI_HOOK_SECRET}
#     session: tg::-100123
#     prompt: Say what failed and why. If all passed, answer NO_REPLY.

# http:
#   listen: 127.0.0.1:8080           # hooks, webhooks, /healthz and /readyz
#   metrics_listen: 127.0.0.1:9090   # /metrics
#   public_url: https://bot.example.org   # where a browser comes back to after a sign-in

# The web console. Sign in with `skillgate console link`, or with /console in a private chat.
# console:
#   listen: 127.0.0.1:8081
#   public_url: https://console.example.org   # behind a proxy with TLS
#   operators: ["tg:42"]                      # they can read every chat
