SELECT id, day, amount FROM {{ ref('orders') }} WHERE status = 'paid'
