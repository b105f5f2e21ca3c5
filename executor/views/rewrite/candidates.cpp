#include "executor/views/rewrite/candidates.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "executor/host/compat/lake_catalogs.hpp"
#include "executor/host/compat/lake_transaction.hpp"
#include "executor/source/databases.hpp"
#include "executor/store/own_schema.hpp"
#include "executor/store/store.hpp"
#include "executor/views/refresh/lake_definition.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/main/attached_database.hpp>

#include <bit>

namespace stoker::rewrite {
namespace {

duckdb::optional_ptr<duckdb::SchemaCatalogEntry> OwnSchemaOfLake(duckdb::ClientContext &context,
                                                                 duckdb::Catalog &catalog) {
    for (const auto *name : OWN_SCHEMAS | std::views::reverse) {
        if (auto schema = IsLake(catalog.GetAttached())
                              ? catalog.GetSchema(context, name, duckdb::OnEntryNotFound::RETURN_NULL)
                              : nullptr) {
            return schema;
        }
    }
    return nullptr;
}

void List(auto &listing, const auto &before, Key origin, const auto &read_definition) {
    const auto known = before.by_origin.find(origin);
    const auto definition = known == before.by_origin.end() ? read_definition() : known->second->definition;
    if (!definition) {
        return;
    }
    const auto candidate = known == before.by_origin.end() ? std::make_shared<Candidate>(definition) : known->second;
    listing.by_origin[origin] = candidate;
    for (const auto &source : definition->sources) {
        listing.by_table[source.Key()].push_back(candidate);
    }
}

} // namespace

CandidateIndex::SharedListing CandidateIndex::OfStore() {
    const auto catalog = services.store.Current();
    const Lock lock(mutex);
    if (of_store->version != catalog->version) {
        auto listing = std::make_shared<Listing>(catalog->version);
        for (const auto &[key, view] : catalog->views) {
            // The last listing keeps its definitions alive, so no other can have the address of one.
            List(*listing, *of_store, std::bit_cast<Key>(view.get()), [&view = view] { return view; });
        }
        of_store = std::move(listing);
    }
    return of_store;
}

CandidateIndex::SharedListing CandidateIndex::OfLake(duckdb::ClientContext &context,
                                                     duckdb::SchemaCatalogEntry &own_schema, const TableRef &lake) {
    auto &database = own_schema.catalog.GetAttached();
    const LakeTransaction transaction(context, database);
    const auto version = KeyOf("lake", {database.oid, static_cast<Key>(transaction.Snapshot().schema_version)});
    SharedListing before;
    {
        const Lock lock(mutex);
        before = of_lakes.try_emplace(lake.database_id, std::make_shared<Listing>()).first->second;
    }
    if (before->version == version || transaction.HasChanges()) {
        return before;
    }
    auto listing = std::make_shared<Listing>(version);
    own_schema.Scan(context, duckdb::CatalogType::TABLE_ENTRY, [&](duckdb::CatalogEntry &entry) {
        if (entry.comment.IsNull() || !entry.name.starts_with("view_")) {
            return;
        }
        const auto text = entry.comment.ToString();
        List(*listing, *before, KeyOf(text), [&]() -> std::shared_ptr<const ViewDefinition> {
            const auto stored = DecodeLakeDefinition(text, lake, services.databases);
            const bool is_safe =
                stored && !stored->is_redacted && std::ranges::none_of(stored->view.sources, &TableRef::IsGlob);
            return is_safe ? std::make_shared<ViewDefinition>(stored->view) : nullptr;
        });
    });
    const Lock lock(mutex);
    return of_lakes[lake.database_id] = std::move(listing);
}

void CandidateIndex::ForEachListed(duckdb::ClientContext &context, const ScannedTables &tables,
                                   const std::function<void(const Candidates &)> &visit) {
    const auto stored = OfStore();
    const auto visit_listed = [&](const Listing &listing, const TableRef &table) {
        if (const auto views = listing.by_table.find(table.Key()); views != listing.by_table.end()) {
            visit(views->second);
        }
    };
    for (auto *entry : tables.entries) {
        auto own_schema = OwnSchemaOfLake(context, entry->catalog);
        const auto database = own_schema || !stored->by_table.empty()
                                  ? services.databases.FindByAlias(entry->catalog.GetName())
                                  : std::nullopt;
        if (!database) {
            continue;
        }
        const TableRef table{database->id, database->alias, entry->schema.name, entry->name};
        // The lake's come first, since they are those of this transaction's snapshot.
        if (own_schema && database->IsLake()) {
            visit_listed(*OfLake(context, *own_schema, table), table);
        }
        visit_listed(*stored, table);
    }
    for (const auto &glob : tables.globs) {
        visit_listed(*stored, glob);
    }
}

bool CandidateIndex::HasAnyOver(duckdb::ClientContext &context, const ScannedTables &tables) {
    bool has_any = false;
    ForEachListed(context, tables, [&](const Candidates &) { has_any = true; });
    return has_any;
}

Candidates CandidateIndex::Over(duckdb::ClientContext &context, const ScannedTables &tables) {
    Candidates found;
    boost::unordered_flat_set<int64_t> ids;
    ForEachListed(context, tables, [&](const Candidates &views) {
        std::ranges::copy_if(views, std::back_inserter(found),
                             [&](const auto &view) { return ids.insert(view->id).second; });
    });
    return found;
}

} // namespace stoker::rewrite
