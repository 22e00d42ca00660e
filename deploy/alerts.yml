groups:
  - name: taskhelix
    rules:
      - alert: TaskhelixDown
        expr: up{job="taskhelix"} == 0
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
      - alert: TaskhelixCallsFail
        expr: sum by (instance) (rate(taskhelix_tool_calls_total{outcome="internal"}[5m])) > 0
        for: 5m
        annotations:
          summary: "Calls on {{ $labels.instance }} keep failing. Look at its log, its disk and its database."
      - alert: TaskhelixOverloaded
        expr: sum by (instance) (rate(taskhelix_tool_calls_total{outcome="busy"}[5m])) > 0 or max by (instance) (taskhelix_queue_depth) > 1000
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} gets more calls than it can serve."
      - alert: TaskhelixCommitsSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(taskhelix_commit_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        annotations:
          summary: "Commits on {{ $labels.instance }} take over 250 ms."
      - alert: TaskhelixBudgetLow
        expr: min by (key) (taskhelix_budget_remaining / (taskhelix_budget_remaining + taskhelix_budget_spent_total)) < 0.1
        annotations:
          summary: "The key {{ $labels.key }} is in the last tenth of its budget."
      - alert: TaskhelixProjectStuck
        expr: max by (project) (taskhelix_stuck_signals) > 0
        for: 15m
        annotations:
          summary: "An agent in {{ $labels.project }} waits for a person. Answer with taskhelix guide."
      - alert: TaskhelixClaimStale
        expr: time() - min by (project) (taskhelix_first_lease_end_timestamp_seconds) > 1800
        annotations:
          summary: "A claim in {{ $labels.project }} has been stale for half an hour, and no agent has taken it over."
