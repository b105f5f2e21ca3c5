# Prometheus alert rules. They assume a scrape job named stoker.
# Every process reports all views, pools and jobs, so `without (instance)` makes one alert of their many.
groups:
  - name: stoker
    rules:
      - alert: StokerDown
        expr: up{job="stoker"} == 0
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: StokerStoreDown
        expr: stoker_store_up == 0
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} cannot reach its store. See system.compute_nodes"
      - alert: StokerViewFailing
        expr: max without (instance) (stoker_view_failing) == 1
        for: 10m
        annotations:
          summary: "{{ $labels.view }} cannot refresh. See system.view_refreshes"
      - alert: StokerViewLate
        expr: max without (instance) (stoker_view_staleness_seconds) > 900
        annotations:
          summary: "{{ $labels.view }} has been due for {{ $value | humanizeDuration }}"
      - alert: StokerViewOverTargetLag
        expr: max without (instance) (stoker_view_lag_seconds > stoker_view_target_lag_seconds)
        for: 5m
        annotations:
          summary: "{{ $labels.view }} is {{ $value | humanizeDuration }} behind its sources"
      - alert: StokerViewSlowInFull
        expr: max without (instance) (stoker_view_last_success_duration_seconds > 600 and stoker_view_incremental == 0)
        for: 15m
        annotations:
          summary: "{{ $labels.view }} took {{ $value | humanizeDuration }} to refresh in full"
      - alert: StokerTaskFailing
        expr: max without (instance) (stoker_task_failing) == 1
        for: 10m
        annotations:
          summary: "Task {{ $labels.task }} has failed. See system.tasks"
      - alert: StokerTaskLate
        expr: max without (instance) (stoker_task_overdue_seconds) > 900
        annotations:
          summary: "Task {{ $labels.task }} has been due for {{ $value | humanizeDuration }}"
      - alert: StokerPoolBackedUp
        expr: max without (instance) (stoker_pool_oldest_wait_seconds and stoker_pool_slots > 0) > 600
        annotations:
          summary: "A task has waited {{ $value | humanizeDuration }} in {{ $labels.pool }}"
      - alert: StokerWarmUpBehind
        expr: max without (instance) (stoker_file_cache_warm_up_sync_job_trigger_gap_ms) > 300000
        for: 5m
        annotations:
          summary: "Job {{ $labels.job_id }} is behind in {{ $labels.dst_cluster_name }}"
      - alert: StokerWarmUpFailing
        expr: max without (instance) (stoker_warm_up_job_failing) == 1
        for: 10m
        annotations:
          summary: "Job {{ $labels.job_id }} has an error. See SHOW WARM UP JOB"
      - alert: StokerCacheTooSmall
        expr: max without (instance) (stoker_warm_up_job_skipped_bytes) > 0
        for: 10m
        annotations:
          summary: "{{ $value | humanize1024 }}B of job {{ $labels.job_id }} do not fit in the cache"
      - alert: StokerCacheFailing
        expr: stoker_cache_failing == 1
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} cannot write the cache of {{ $labels.compute_group }}"
      - alert: StokerLookupIndexFailing
        expr: stoker_lookup_failing == 1
        for: 10m
        annotations:
          summary: "The lookup index on {{ $labels.table }} has an error. See system.lookup_indexes"
