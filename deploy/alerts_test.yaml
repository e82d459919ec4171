# Run by check.sh: a healthy cluster raises nothing, and a sick one everything.
rule_files: [alerts.yaml]
tests:
  - name: healthy
    interval: 1m
    input_series:
      - {series: 'up{job="skillgate"}', values: 1x60}
      - {series: 'skillgate_platform_ready{instance="a",platform="tg"}', values: 1x60}
      - {series: 'skillgate_platform_ready{instance="b",platform="tg"}', values: 0x60}
      - {series: 'skillgate_queue_age_seconds{queue="inbox"}', values: 30x60}
      - {series: 'skillgate_queue_length{queue="undelivered"}', values: 4x60}
      - {series: 'skillgate_turns_total{outcome="answered"}', values: 0+50x60}
      - {series: 'skillgate_turns_total{outcome="failed"}', values: 0+1x60}
      - {series: 'skillgate_tool_calls_total{group="cap_files",outcome="ok"}', values: 0+9x60}
      - {series: 'skillgate_tool_calls_total{group="cap_files",outcome="failed"}', values: 0+1x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: sick
    interval: 1m
    input_series:
      - {series: 'skillgate_platform_ready{platform="tg"}', values: 0x60}
      - {series: 'skillgate_queue_age_seconds{queue="inbox"}', values: 0+60x60}
      - {series: 'skillgate_queue_age_seconds{queue="outbox"}', values: 0+60x60}
      - {series: 'skillgate_queue_length{queue="undelivered"}', values: 0+1x60}
      - {series: 'skillgate_turns_total{outcome="failed"}', values: 0+1x60}
      - {series: 'skillgate_turn_seconds_bucket{le="60"}', values: 0x60}
      - {series: 'skillgate_turn_seconds_bucket{le="120"}', values: 0+1x60}
      - {series: 'skillgate_turn_seconds_bucket{le="+Inf"}', values: 0+1x60}
      - {series: 'skillgate_model_failures_total{kind="auth"}', values: 0+1x60}
      - {series: 'skillgate_tool_calls_total{group="mcp_tickets",outcome="failed"}', values: 0+1x60}
      - {series: 'skillgate_platform_errors_total{platform="tg",operation="send"}', values: 0+2x60}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples: [{labels: "{}", value: 10}]
