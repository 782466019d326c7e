# Prometheus rules for the metrics of "ballast serve". serving.md explains them, and runbooks.md has the remedies.
groups:
  - name: ballast
    rules:
      - alert: BallastIsNotScraped
        expr: up{job="ballast"} == 0 or absent(up{job="ballast"})
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Prometheus cannot read ballast, so none of its other alerts can fire.

      - alert: KafkaDoesNotAnswer
        expr: ballast_up == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: ballast cannot read the cluster.

      # A cluster that has lost its quorum gives no answer about its controller, so the metric is then absent.
      - alert: KafkaHasNoController
        expr: ballast_up == 1 unless ballast_has_controller == 1
        for: 2m
        labels: {severity: page}
        annotations:
          summary: The cluster has no controller, or it does not answer. No leader can be elected.

      - alert: KafkaPartitionsOffline
        expr: ballast_offline_partitions > 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "Partitions that cannot be read or written: {{ $value }}."

      - alert: KafkaWritesFail
        expr: ballast_under_min_isr_partitions > 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Partitions that refuse acks=all writes: {{ $value }}."

      - alert: KafkaDiskFailed
        expr: ballast_broker_failed_log_dirs > 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: A log directory of broker {{ $labels.broker }} has failed.

      - alert: KafkaDiskAlmostFull
        expr: ballast_broker_disk_used_ratio > 0.9
        for: 5m
        labels: {severity: page}
        annotations:
          summary: A disk of broker {{ $labels.broker }} is {{ $value | humanizePercentage }} full.

      # The wait is long enough for a restart.
      - alert: KafkaBrokerDown
        expr: ballast_broker_up == 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: Broker {{ $labels.broker }} has been down for 15 minutes.

      - alert: KafkaControllerDown
        expr: ballast_voter_up == 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: Controller {{ $labels.node }} has been down or behind for 15 minutes.

      - alert: KafkaReplicasLag
        expr: ballast_replica_lag_seconds > 1800 and on (job, instance, broker) ballast_broker_up == 1
        labels: {severity: ticket}
        annotations:
          summary: Broker {{ $labels.broker }} runs, but a replica of it has been out of sync for 30 minutes.

      - alert: KafkaHealthUnknown
        expr: ballast_up == 1 unless ballast_healthy
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: ballast cannot tell whether the cluster is healthy. "ballast status" says why.

      - alert: BallastJobStalled
        expr: ballast_job_stalled_partitions > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Job {{ $labels.id }} is held up. "ballast jobs show" says why.

      - alert: BallastJobInterrupted
        expr: ballast_jobs_unfinished{state="interrupted"} > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Nothing drives an unfinished job, and its throttles are still set. "ballast jobs resume" carries on.
