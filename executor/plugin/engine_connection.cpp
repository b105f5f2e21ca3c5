#include "executor/plugin/engine.hpp"
#include "executor/plugin/value_text.hpp"

namespace stoker {
namespace {

Result ResultAsText(duckdb::ClientContext &context, duckdb::QueryResult &source) {
    Result result;
    const auto kind = source.properties.return_type;
    if (kind == duckdb::StatementReturnType::QUERY_RESULT) {
        result.columns = source.names;
        while (const auto chunk = source.Fetch()) {
            std::ranges::move(RowsAsText(context, *chunk), std::back_inserter(result.rows));
        }
    } else if (kind == duckdb::StatementReturnType::CHANGED_ROWS) {
        if (const auto chunk = source.Fetch()) {
            result.changed_rows = chunk->GetValue(0, 0).GetValue<uint64_t>();
        }
    }
    return result;
}

} // namespace

std::string Result::Value() const {
    if (rows.size() != 1 || columns.size() != 1) {
        throw Error(fmt::format("expected one value, but got {} rows of {} columns", rows.size(), columns.size()));
    }
    if (!rows[0][0]) {
        throw Error("expected a value, but got NULL");
    }
    return *rows[0][0];
}

Connection::Connection(std::unique_ptr<duckdb::Connection> native) : native(std::move(native)) {}
Connection::Connection(Connection &&) noexcept = default;
Connection &Connection::operator=(Connection &&) noexcept = default;
Connection::~Connection() = default;

Result Connection::Query(const std::string &sql) {
    const auto results = native->Query(sql);
    duckdb::QueryResult *last = results.get();
    while (last->next) {
        last = last->next.get();
    }
    if (last->HasError()) {
        throw Error(last->GetError());
    }
    try {
        return ResultAsText(*native->context, *last);
    } catch (const std::exception &error) {
        throw Error(duckdb::ErrorData(error).Message());
    }
}

void Connection::Interrupt() {
    native->Interrupt();
}

duckdb::Connection &Connection::Native() {
    return *native;
}

} // namespace stoker
