#include "executor/host/compat/lake_commit.hpp"

#include "executor/host/compat/nested_query.hpp"
#include "executor/host/connections.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>

namespace stoker {

bool LakeCommitInProgress::HasTable(const std::string &name) const {
    if (metadata.kind != MetadataKind::DUCKDB) {
        return Run(metadata.Query(metadata.SearchFor(name)))->RowCount() > 0;
    }
    return duckdb::Catalog::GetEntry<duckdb::TableCatalogEntry>(metadata_context, metadata.database, metadata.schema,
                                                                name, duckdb::OnEntryNotFound::RETURN_NULL) != nullptr;
}

int64_t LakeCommitInProgress::FirstOwnFile() const {
    return Select("SELECT next_file_id FROM {m}snapshot WHERE snapshot_id = {0}", id - 1)
        ->GetValue(0, 0)
        .GetValue<int64_t>();
}

BackgroundConnection OpenBeside(duckdb::ClientContext &session) {
    auto connection = Connections(*session.db).Open();
    connection.Native().context->config.user_settings = session.config.user_settings;
    return connection;
}

std::string LakeCommitInProgress::TablePrefix() const {
    const auto unnamed = metadata.Table("");
    return unnamed.substr(0, unnamed.rfind('.') + 1) + "ducklake_";
}

LakeCommitInProgress::Rows LakeCommitInProgress::Run(const std::string &sql) const {
    return QueryFromHook(metadata_context, sql);
}

} // namespace stoker
