#include "tools/shell/environment_function.hpp"

#include <duckdb.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/settings.hpp>

namespace stoker::shell {
namespace {

void Getenv(duckdb::DataChunk &arguments, duckdb::ExpressionState &state, duckdb::Vector &result) {
    if (!duckdb::Settings::Get<duckdb::EnableExternalAccessSetting>(*state.GetContext().db)) {
        throw duckdb::PermissionException("getenv cannot be used while enable_external_access is off");
    }
    duckdb::UnaryExecutor::Execute<duckdb::string_t, duckdb::string_t>(
        arguments.data[0], result, arguments.size(), [&](duckdb::string_t name) {
            const char *value = std::getenv(name.GetString().c_str());
            if (value && !duckdb::Value::StringIsValid(value)) {
                throw duckdb::InvalidInputException("the environment variable %s is not UTF-8", name.GetString());
            }
            return duckdb::StringVector::AddString(result, value ? value : "");
        });
}

} // namespace

void RegisterGetenv(Connection &connection) {
    duckdb::ScalarFunction function("getenv", {duckdb::LogicalType::VARCHAR}, duckdb::LogicalType::VARCHAR, Getenv);
    function.SetFallible();
    duckdb::ExtensionLoader(*connection.Native().context->db, "shell").RegisterFunction(function);
}

} // namespace stoker::shell
