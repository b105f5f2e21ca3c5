#include "executor/scheduler/hooks/pool_plugin.hpp"

#include "analyzer/views/schedule_analyzer.hpp"
#include "executor/scheduler/hooks/pool_tables.hpp"
#include "parser/parser.hpp"

#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

namespace stoker {

namespace {

constexpr TimePoint EARLIEST = std::chrono::sys_days(std::chrono::year(1) / 1 / 1);
constexpr TimePoint LATEST = std::chrono::sys_days(std::chrono::year(10'000) / 1 / 1);

Schedule ReadSchedule(const std::string &text) {
    try {
        return AnalyzeSchedule(ParseSchedule(text)).value();
    } catch (const SqlError &error) {
        throw duckdb::InvalidInputException(error.Render(text));
    }
}

void NextRefresh(duckdb::DataChunk &arguments, duckdb::ExpressionState &, duckdb::Vector &result) {
    std::optional<duckdb::string_t> parsed_clause;
    Schedule schedule;
    const auto next = [&](duckdb::string_t clause, duckdb::timestamp_t last) {
        if (!parsed_clause || *parsed_clause != clause) {
            schedule = ReadSchedule(clause.GetString());
            parsed_clause = clause;
        }
        const TimePoint time{Duration(last.value)};
        if (time < EARLIEST || time >= LATEST) {
            throw duckdb::InvalidInputException("stoker_next_refresh needs a time in the years 1 to 9999");
        }
        return duckdb::timestamp_t(schedule.Next(time).time_since_epoch().count());
    };
    duckdb::BinaryExecutor::Execute<duckdb::string_t, duckdb::timestamp_t, duckdb::timestamp_t>(
        arguments.data[0], arguments.data[1], result, arguments.size(), next);
}

} // namespace

void RegisterPools(duckdb::ExtensionLoader &loader) {
    RegisterPoolTables(loader);

    duckdb::ScalarFunctionSet overloads("stoker_next_refresh");
    for (const duckdb::LogicalType time : {duckdb::LogicalTypeId::TIMESTAMP, duckdb::LogicalTypeId::TIMESTAMP_TZ}) {
        duckdb::ScalarFunction function({duckdb::LogicalType::VARCHAR, time}, time, NextRefresh);
        function.SetFallible();
        overloads.AddFunction(std::move(function));
    }
    loader.RegisterFunction(std::move(overloads));
}

} // namespace stoker
