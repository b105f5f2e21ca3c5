#include "executor/plugin/user_error.hpp"

#include "common/sql_error.hpp"
#include "executor/host/errors.hpp"

#include <duckdb/common/error_data.hpp>

namespace stoker {

void ThrowForUser(const std::exception &error, std::string_view script, size_t statement_offset) {
    if (const auto *mistake = dynamic_cast<const SqlError *>(&error); mistake && mistake->span && !script.empty()) {
        throw duckdb::Exception(duckdb::ExceptionType::BINDER, mistake->Render(script, statement_offset));
    }
    if (IsInterrupt(error)) {
        throw duckdb::InterruptException();
    }
    const auto type = duckdb::ErrorData(error).Type();
    auto text = ErrorText(error);
    const auto prefix = duckdb::Exception::ExceptionTypeToString(type) + " Error: ";
    const bool keeps_type = text.starts_with(prefix) && type != duckdb::ExceptionType::INTERNAL &&
                            !duckdb::Exception::InvalidatesDatabase(type);
    if (keeps_type) {
        throw duckdb::Exception(type, text.substr(prefix.size()));
    }
    throw duckdb::Exception(duckdb::ExceptionType::INVALID_INPUT, text);
}

} // namespace stoker
