# They expect the replicas and workers to be scraped as the job "recuse".
groups:
  - name: recuse
    rules:
      - alert: RecuseDown
        expr: up{job="recuse"} == 0 or absent(recuse_replica)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A replica or worker does not answer, or no replica is left.
      - alert: RecuseNoWorker
        expr: absent(recuse_worker)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No process that runs jobs is scraped, so no erasure is fitted, no click is tallied and no model is retrained.
      - alert: RecuseFallingBack
        expr: >-
          sum(rate(recuse_lists_total{reason=~"unavailable|corrupt|no_model"}[5m]))
          / sum(rate(recuse_lists_total[5m])) > 0.01
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Over 1% of the lists are the popular one, because the database or the model cannot be used.
      - alert: RecuseImpersonal
        expr: >-
          sum(rate(recuse_lists_total{reason=~"no_vector|erasure_pending"}[15m]))
          / sum(rate(recuse_lists_total{reason!="asked"}[15m])) > 0.9
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Nearly everyone gets the popular list. The ids may not be the imported ones, or a request is not active.
      - alert: RecuseRetrainingFailed
        expr: max(recuse_retraining_failures) > 0
        labels: { severity: warning }
        annotations:
          summary: A retraining has failed, so the old model stays. GET /v1/settings says why.
      - alert: RecuseModelOld
        expr: max(recuse_model_age_seconds) > 15 * 86400
        labels: { severity: warning }
        annotations:
          summary: The model is over two weekly retrainings old. If yours is meant to last longer, raise this bound.
      - alert: RecuseDeletionPending
        expr: max(recuse_oldest_pending_deletion_seconds) > 21 * 86400
        labels: { severity: warning }
        annotations:
          summary: A model still holds someone who was deleted three weeks ago. Their receipt names the next steps.
      - alert: RecuseDatabaseUnreachable
        expr: recuse_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Without the database only popular lists are served, and no request can be filed.
      - alert: RecuseObjectionsRefused
        expr: recuse_takes_objections == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: This process cannot write to the database, so it can take no objection.
      - alert: RecuseStorageFailing
        expr: increase(recuse_storage_failures_total[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: The database's disk is full, failing or read-only, so no request can be filed.
      - alert: RecuseWeightsDamaged
        expr: recuse_weights_damaged == 1
        labels: { severity: critical }
        annotations:
          summary: Stored weights failed their checks, so their users get the popular list.
      - alert: RecuseRequestFailed
        expr: max(recuse_unlearning_requests{status="failed"}) > 0
        labels: { severity: warning }
        annotations:
          summary: An unlearning request failed and erases nothing. File it again, then withdraw the failed one.
      - alert: RecuseJobWaiting
        expr: max(recuse_oldest_job_age_seconds{status="queued"}) > 900
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A job has been queued for 15 minutes, and a queued request protects nobody. Check the workers.
      - alert: RecuseJobAbandoned
        expr: max(recuse_abandoned_jobs) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A job's worker is gone, and no other has taken the job over. Check the workers.
      - alert: RecuseErasureWeak
        expr: max by (attribute) (recuse_module_attack_auc{sees="vectors",stage="after"}) > 0.7
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An attacker still reaches an AUC over 0.7 for an attribute that is erased.
      - alert: RecuseLimitMissed
        expr: max by (attribute) (recuse_requests_over_limit) > 0
        labels: { severity: warning }
        annotations:
          summary: The newest audit misses a request's limits. The request's warnings say which.
      - alert: RecuseAuditOld
        expr: max by (attribute) (recuse_audit_age_seconds * recuse_audit_outdated) > 8 * 86400
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The data has changed, and the weekly audit is overdue. Check the workers, and the attribute's labels.
      - alert: RecuseVectorsDrifted
        expr: max by (attribute) (recuse_vector_drift) > 0.5
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The vectors that callers send are unlike those that the module was fitted on, so its audit may not hold.
      - alert: RecuseRefusing
        expr: >-
          sum(rate(recuse_http_requests_total{route=~"/v1/.*",status=~"429|5.."}[5m]))
          / sum(rate(recuse_http_requests_total{route=~"/v1/.*"}[5m])) > 0.01
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of the requests fail or meet an overload.
      - alert: RecuseSlow
        expr: >-
          histogram_quantile(0.99, sum by (le)
          (rate(recuse_http_request_duration_seconds_bucket{route="/v1/users/{id}/recommendations"}[5m]))) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of the lists take more than 100 ms.
