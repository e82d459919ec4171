timezone: Asia/Shanghai
llm:
  base_url: http://localhost:8080/v1
  model: some-model
