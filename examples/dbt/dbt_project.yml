# In this folder, with Stoker's wheel installed:
#   pip install -r requirements.txt
#   mkdir macros && python -m stoker.dbt > macros/stoker.sql
#   dbt build
name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

seeds:
  +database: lake

models:
  +database: lake
  +materialized: table

# Running these again changes nothing.
on-run-start:
  - CREATE OR REPLACE EXECUTION POOL reports WITH MAX_CONCURRENCY = 2

on-run-end:
  - CREATE OR REPLACE COMPUTE GROUP dashboards
  - >
      WARM UP OR REPLACE JOB models COMPUTE GROUP dashboards FORCE
      ON TABLES (INCLUDE 'lake.main.*', EXCLUDE '*.*__dbt_*') PROPERTIES ("sync_mode" = "event_driven")
  # dbt closes the database when it ends, and background work ends with it.
  - WAIT WARM UP JOB
