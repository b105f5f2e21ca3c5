shop:
  target: local
  outputs:
    local:
      type: duckdb
      path: shop.duckdb
      plugins:
        - module: stoker.dbt
      attach:
        - path: ducklake:shop.ducklake
          alias: lake
