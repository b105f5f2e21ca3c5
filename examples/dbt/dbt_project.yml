# pip install -r requirements.txt, beside Stoker's wheel; then `dbt build` in this folder.
name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

seeds:
  +database: lake

models:
  +database: lake
  +materialized: table

# These follow table names, so they outlive each rebuild of a model. Running them again changes nothing.
on-run-end:
  - CREATE OR REPLACE COMPUTE GROUP dashboards
  - >
      WARM UP IF NOT EXISTS COMPUTE GROUP dashboards ON TABLES (INCLUDE 'lake.main.*', EXCLUDE '*.*__dbt_*')
      PROPERTIES ("sync_mode" = "event_driven")
  - >
      CREATE OR REPLACE MATERIALIZED VIEW daily_totals REFRESH ON COMMIT
      AS SELECT day, sum(amount) AS total FROM lake.main.paid_orders GROUP BY day
  # dbt closes the database when it ends, and background work ends with it.
  - SYSTEM WAIT VIEWS; WAIT WARM UP JOB
