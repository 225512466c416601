# For `promtool test rules`: nothing fires while all is well, and the right alerts do when it is not.
rule_files:
  - alerts.yml
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="recuse"}', values: 1x30 }
      - { series: recuse_replica, values: 1x10 stale }
      - { series: recuse_worker, values: 1x10 stale }
      - { series: recuse_retraining_failures, values: 0x10 1x20 }
      - { series: recuse_model_age_seconds, values: 1295000+60x30 }
      - { series: recuse_oldest_pending_deletion_seconds, values: 1813400+60x30 }
      - { series: 'recuse_lists_total{reason="none"}', values: 0+100x10 1000x70 }
      - { series: 'recuse_lists_total{reason="no_vector"}', values: 0+100x80 }
      - { series: 'recuse_lists_total{reason="unavailable"}', values: 0x10 5+5x70 }
      - { series: recuse_storage_failures_total, values: 0x10 1+1x20 }
      - { series: recuse_takes_objections, values: 1x10 0x20 }
      - { series: recuse_abandoned_jobs, values: 0x10 1x20 }
      - { series: recuse_database_up, values: 1x10 0x20 }
      - { series: 'recuse_unlearning_requests{status="failed"}', values: 0x10 1x20 }
      - { series: 'recuse_requests_over_limit{attribute="age"}', values: 0x10 1x20 }
      - { series: 'recuse_audit_age_seconds{attribute="age"}', values: 700000+60x30 }
      - { series: 'recuse_audit_outdated{attribute="age"}', values: 0x10 1x20 }
      - { series: 'recuse_oldest_job_age_seconds{status="queued"}', values: 0+60x30 }
      - { series: 'recuse_http_requests_total{route="/v1/events",status="200"}', values: 0+100x30 }
      - { series: 'recuse_http_requests_total{route="/v1/events",status="429"}', values: 0x10 5+5x20 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 9m, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="RecuseDatabaseUnreachable"}', value: 1 }
          - { labels: '{alertname="RecuseDown"}', value: 1 }
          - { labels: '{alertname="RecuseObjectionsRefused"}', value: 1 }
          - { labels: '{alertname="RecuseJobAbandoned"}', value: 1 }
          - { labels: '{alertname="RecuseStorageFailing"}', value: 1 }
          - { labels: '{alertname="RecuseRequestFailed"}', value: 1 }
          - { labels: '{alertname="RecuseJobWaiting"}', value: 1 }
          - { labels: '{alertname="RecuseLimitMissed"}', value: 1 }
          - { labels: '{alertname="RecuseAuditOld"}', value: 1 }
          - { labels: '{alertname="RecuseRefusing"}', value: 1 }
          - { labels: '{alertname="RecuseNoWorker"}', value: 1 }
          - { labels: '{alertname="RecuseFallingBack"}', value: 1 }
          - { labels: '{alertname="RecuseRetrainingFailed"}', value: 1 }
          - { labels: '{alertname="RecuseModelOld"}', value: 1 }
          - { labels: '{alertname="RecuseDeletionPending"}', value: 1 }
      - expr: count(ALERTS{alertname="RecuseImpersonal",alertstate="firing"})
        eval_time: 70m
        exp_samples: [{ labels: "{}", value: 1 }]
