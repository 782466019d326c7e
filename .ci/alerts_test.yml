# Run by "promtool test rules". Each case lists every alert that fires, so one that should not is a failure too.
rule_files: [../docs/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a restart of ten minutes wakes nobody
    interval: 1m
    input_series:
      - &scraped {series: 'up{job="ballast"}', values: 1x60}
      - &answers {series: ballast_up, values: 1x60}
      - &controller {series: ballast_has_controller, values: 1x60}
      - &unhealthy {series: ballast_healthy, values: 0x60}
      - {series: 'ballast_broker_up{broker="2"}', values: 1 0x9 1x50}
      - {series: 'ballast_voter_up{node="2"}', values: 1 0x9 1x50}
      - {series: ballast_offline_partitions, values: 0 3 0x59}
      - {series: ballast_under_min_isr_partitions, values: 0 3 3 0x58}
      - {series: 'ballast_broker_disk_used_ratio{broker="2"}', values: 0.89x60}
      - {series: 'ballast_broker_failed_log_dirs{broker="2"}', values: 0x60}
      - {series: 'ballast_jobs_unfinished{state="running"}', values: 1x60}
    promql_expr_test:
      - {expr: 'last_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: faults that last
    interval: 1m
    input_series:
      - *scraped
      - *answers
      - *controller
      - *unhealthy
      - {series: 'ballast_broker_up{broker="2"}', values: 0x60}
      - {series: 'ballast_broker_up{broker="3"}', values: 1x60}
      - {series: 'ballast_replica_lag_seconds{broker="2"}', values: 0+60x60}
      - {series: 'ballast_replica_lag_seconds{broker="3"}', values: 0+60x60}
      - {series: 'ballast_voter_up{node="101"}', values: 0x60}
      - {series: ballast_offline_partitions, values: 3x60}
      - {series: ballast_under_min_isr_partitions, values: 5x60}
      - {series: 'ballast_broker_disk_used_ratio{broker="3"}', values: 0.95x60}
      - {series: 'ballast_broker_failed_log_dirs{broker="4"}', values: 1x60}
      - {series: 'ballast_job_stalled_partitions{id="j"}', values: 2x60}
      - {series: 'ballast_jobs_unfinished{state="interrupted"}', values: 1x60}
    promql_expr_test:
      - expr: &firing 'count by (alertname, broker) (ALERTS{alertstate="firing"})'
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="KafkaBrokerDown", broker="2"}', value: 1}
          - {labels: '{alertname="KafkaReplicasLag", broker="3"}', value: 1}
          - {labels: '{alertname="KafkaControllerDown"}', value: 1}
          - {labels: '{alertname="KafkaPartitionsOffline"}', value: 1}
          - {labels: '{alertname="KafkaWritesFail"}', value: 1}
          - {labels: '{alertname="KafkaDiskAlmostFull", broker="3"}', value: 1}
          - {labels: '{alertname="KafkaDiskFailed", broker="4"}', value: 1}
          - {labels: '{alertname="BallastJobStalled"}', value: 1}
          - {labels: '{alertname="BallastJobInterrupted"}', value: 1}
    alert_rule_test:
      - alertname: KafkaDiskAlmostFull
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: page, broker: "3"}
            exp_annotations: {summary: A disk of broker 3 is 95% full.}

  - name: a lost quorum leaves the controller and the health out
    interval: 1m
    input_series: [*scraped, *answers]
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="KafkaHasNoController"}', value: 1}
          - {labels: '{alertname="KafkaHealthUnknown"}', value: 1}

  - name: a cluster that does not answer pages once
    interval: 1m
    input_series: [*scraped, {series: ballast_up, values: 0x60}]
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="KafkaDoesNotAnswer"}', value: 1}]}

  - name: ballast itself is gone
    interval: 1m
    input_series: [{series: 'up{job="ballast"}', values: 0x60}]
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="BallastIsNotScraped"}', value: 1}]}
