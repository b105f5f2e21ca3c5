{{ config(materialized='materialized_view', refresh='ON COMMIT', pool='reports') }}

SELECT day, sum(amount) AS total FROM {{ ref('paid_orders') }} GROUP BY day
