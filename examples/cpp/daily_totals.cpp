// Makes a lake in the current directory, and keeps a view of it up to date as rows are loaded.

#include <duckdb.hpp>
#include <stoker/engine.hpp>

#include <iostream>

int main() {
    try {
        stoker::Engine engine({.database = "shop.duckdb"});
        engine.Query(R"(
            ATTACH 'ducklake:shop.ducklake' AS lake (DATA_PATH 'shop_files');
            CREATE TABLE IF NOT EXISTS lake.orders (day DATE, amount INTEGER);
            CREATE OR REPLACE EXECUTION POOL reports WITH MAX_CONCURRENCY = 1;
            CREATE OR REPLACE MATERIALIZED VIEW daily_totals REFRESH ON COMMIT WITH EXECUTION POOL reports
                AS SELECT day, sum(amount) AS total FROM lake.orders GROUP BY day;
        )");

        // Native() is DuckDB's own connection, for prepared statements, appenders and typed results.
        auto loader = engine.Connect();
        const auto insert = loader.Native().Prepare("INSERT INTO lake.orders VALUES (DATE '2026-01-31', $1)");
        for (const int amount : {40, 2}) {
            if (const auto result = insert->Execute(amount); result->HasError()) {
                throw stoker::Error(result->GetError());
            }
        }

        engine.Query("SYSTEM WAIT VIEW daily_totals");
        for (const auto &row : engine.Query("FROM daily_totals").rows) {
            std::cout << row[0].value_or("NULL") << ": " << row[1].value_or("NULL") << '\n';
        }
    } catch (const stoker::Error &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
