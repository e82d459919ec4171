# Prometheus alert rules. They expect the scrape job to be named skillgate.
groups:
  - name: skillgate
    rules:
      - alert: SkillgateDown
        expr: up{job="skillgate"} == 0 or absent(up{job="skillgate"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A node does not answer scrapes.

      # Among several nodes, one that receives is enough.
      - alert: SkillgatePlatformNotReady
        expr: max by (job, platform) (skillgate_platform_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Nothing is received from {{ $labels.platform }}. Run skillgate doctor."

      - alert: SkillgateInboxStalled
        expr: max by (job) (skillgate_queue_age_seconds{queue="inbox"}) > 1200
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A message has waited longer than an approval may. Check the model and agent.max_sessions.

      - alert: SkillgateOutboxStalled
        expr: max by (job) (skillgate_queue_age_seconds{queue="outbox"}) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Answers are waiting to be sent. Run skillgate outbox list.

      - alert: SkillgateUndelivered
        expr: max by (job) (delta(skillgate_queue_length{queue="undelivered"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: An answer was given up on in the last hour. Run skillgate outbox list.

      - alert: SkillgateTurnsFailing
        expr: |
          sum by (job) (increase(skillgate_turns_total{outcome=~"failed|set_aside"}[15m])) >= 3
            and
          sum by (job) (rate(skillgate_turns_total{outcome=~"failed|set_aside"}[15m]))
            / sum by (job) (rate(skillgate_turns_total[15m])) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: More than a tenth of turns fail. See the log.

      - alert: SkillgateTurnsSlow
        expr: histogram_quantile(0.5, sum by (job, le) (rate(skillgate_turn_seconds_bucket[30m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Half of all turns take over a minute.

      - alert: SkillgateModelFailing
        expr: sum by (job, kind) (increase(skillgate_model_failures_total[15m])) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Model calls keep failing: {{ $labels.kind }}."

      - alert: SkillgateToolsFailing
        expr: |
          sum by (job, group) (increase(skillgate_tool_calls_total{outcome="failed"}[30m])) > 10
            and
          sum by (job, group) (rate(skillgate_tool_calls_total{outcome="failed"}[30m]))
            / sum by (job, group) (rate(skillgate_tool_calls_total[30m])) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Most calls to {{ $labels.group }} fail."

      - alert: SkillgatePlatformErrors
        expr: sum by (job, platform, operation) (increase(skillgate_platform_errors_total[15m])) > 20
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.platform }} keeps failing to {{ $labels.operation }}."
