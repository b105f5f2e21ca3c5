#pragma once

#include "common/time.hpp"

#include <duckdb.hpp>

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace stoker {

class Runtime;

struct SystemScan {
    Runtime &runtime;
    //! Requested on Ctrl-C.
    std::stop_token stop;
    std::vector<duckdb::Value> arguments;
};

//! What a scan does if the store has never been readable.
enum class WithoutDefinitions { FAIL, READ };

//! A SystemTable without the type of its rows, for RegisterSystemTable alone.
struct UntypedSystemTable {
    using Rows = std::vector<std::vector<duckdb::Value>>;

    void Register(duckdb::ExtensionLoader &loader, const std::string &name,
                  const duckdb::vector<duckdb::LogicalType> &arguments) const;

    duckdb::vector<std::string> names;
    duckdb::vector<duckdb::LogicalType> types;
    //! Each value is cast to its column's type.
    std::function<Rows(const SystemScan &)> read;
    WithoutDefinitions without_definitions = WithoutDefinitions::FAIL;
};

//! NULL for empty text.
duckdb::Value TextOrNull(const std::string &text);

// What a column's getter may give. A span is in milliseconds, an empty optional is NULL, and text is made valid UTF-8.

duckdb::Value SystemValue(std::string_view text);
duckdb::Value SystemValue(Duration span);
duckdb::Value SystemValue(TimePoint time);

template <std::same_as<duckdb::Value> Value>
duckdb::Value SystemValue(Value value) {
    return value;
}

template <class Number>
    requires std::is_arithmetic_v<Number>
duckdb::Value SystemValue(Number number) {
    if constexpr (std::same_as<Number, bool>) {
        return duckdb::Value::BOOLEAN(number);
    } else if constexpr (std::floating_point<Number>) {
        return duckdb::Value::DOUBLE(number);
    } else if constexpr (std::signed_integral<Number>) {
        return duckdb::Value::BIGINT(number);
    } else {
        return duckdb::Value::UBIGINT(number);
    }
}

template <class Value>
duckdb::Value SystemValue(const std::optional<Value> &value) {
    return value ? SystemValue(*value) : duckdb::Value();
}

//! A column of a table whose rows are `Row`s. The getter is a pointer to a member, or a function of the row.
template <class Row>
struct ColumnOf {
    template <class Getter>
    ColumnOf(std::string name, duckdb::LogicalType type, Getter getter)
        : name(std::move(name)), type(std::move(type)),
          get([getter](const Row &row) { return SystemValue(std::invoke(getter, row)); }) {}

    std::string name;
    duckdb::LogicalType type;
    std::function<duckdb::Value(const Row &)> get;
};

template <class Row>
struct SystemTable {
    std::string name;
    //! Runs at each execution, on a thread of its own, so it may wait for the feed or the cluster.
    std::function<std::vector<Row>(const SystemScan &)> read;
    std::vector<ColumnOf<Row>> columns;
    WithoutDefinitions without_definitions = WithoutDefinitions::FAIL;
    //! If there are any, it is only a table function called `name`, for a SHOW that no view can express.
    duckdb::vector<duckdb::LogicalType> arguments;
};

//! Adds `system.<name>`, a view of the table function `stoker_<name>()`.
template <class Row>
void RegisterSystemTable(duckdb::ExtensionLoader &loader, const SystemTable<Row> &table) {
    UntypedSystemTable untyped{.without_definitions = table.without_definitions};
    for (const auto &column : table.columns) {
        untyped.names.push_back(column.name);
        untyped.types.push_back(column.type);
    }
    untyped.read = [table](const SystemScan &scan) {
        UntypedSystemTable::Rows rows;
        for (const auto &row : table.read(scan)) {
            std::ranges::transform(table.columns, std::back_inserter(rows.emplace_back()),
                                   [&](const auto &column) { return column.get(row); });
        }
        return rows;
    };
    untyped.Register(loader, table.name, table.arguments);
}

} // namespace stoker
