#include "executor/store/own_schema.hpp"

#include "common/sql_text.hpp"
#include "executor/host/connections.hpp"

#include <duckdb/catalog/catalog.hpp>

namespace stoker {

std::string OwnSchema(BackgroundConnection &connection, const std::string &database) {
    const std::string usual = OWN_SCHEMAS[0];
    const std::string alternative = OWN_SCHEMAS[1];
    bool use_alternative = false;
    connection.WithContext([&](duckdb::ClientContext &context) {
        const auto exists = [&](const std::string &schema) {
            auto &catalog = duckdb::Catalog::GetCatalog(context, database);
            return static_cast<bool>(catalog.GetSchema(context, schema, duckdb::OnEntryNotFound::RETURN_NULL));
        };
        use_alternative = exists(alternative) || (EqualsIgnoringCase(database, usual) && !exists(usual));
    });
    return use_alternative ? alternative : usual;
}

} // namespace stoker
