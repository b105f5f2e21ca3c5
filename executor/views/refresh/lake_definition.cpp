#include "executor/views/refresh/lake_definition.hpp"

#include "catalog/views/view_definition.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/credentials.hpp"
#include "executor/source/databases.hpp"

namespace stoker {
namespace {

constexpr int FORMAT = 2;
constexpr const char *THIS_LAKE = "self";

void ForEachTable(ViewDefinition &view, const std::function<void(TableRef &)> &visit) {
    visit(view.table);
    if (view.target) {
        visit(*view.target);
    }
    for (auto *tables : {&view.sources, &view.depends_on, &view.query.search_path}) {
        std::ranges::for_each(*tables, visit);
    }
}

//! Another store's ids for other databases mean nothing here, unless one is attached.
std::string IdHere(const TableRef &table, const Databases &databases) {
    if (table.IsGlob() || (table.IsInLake() && databases.Find(table.database_id))) {
        return table.database_id;
    }
    if (const auto namesake = databases.FindByAlias(table.database)) {
        return namesake->id;
    }
    return table.IsInLake() ? table.database_id : AliasDatabaseId(table.database);
}

} // namespace

std::string EncodeLakeDefinition(const ViewDefinition &view) {
    auto stored = Ready(view);
    stored.switch_state = ViewSwitch::STARTED;
    stored.query.text = WithoutCredentials(view.query.text);
    ForEachTable(stored, [&](TableRef &table) {
        if (table.database_id == view.Storage().database_id) {
            table.database_id = THIS_LAKE;
        }
    });
    return DumpJson({{"format", FORMAT}, {"view", ToJson(stored)}, {"redacted", stored.query.text != view.query.text}});
}

std::optional<DefinitionInLake> DecodeLakeDefinition(const std::string &text, const TableRef &lake,
                                                     const Databases &databases) {
    DefinitionInLake stored;
    try {
        const auto json = Json::parse(text);
        if (const auto format = FromJson<int>(json.at("format")); format > FORMAT) {
            throw SqlError("lake {} holds a view of format {}, and this Stoker reads up to {}. Upgrade Stoker",
                           QuoteNameIfNeeded(lake.database), format, FORMAT);
        }
        stored = {Ready(FromJson<ViewDefinition>(json.at("view"))), json.at("redacted")};
    } catch (const SqlError &) {
        throw;
    } catch (const std::exception &error) {
        LogFailure("could not read a view's definition in its lake", error);
        return std::nullopt;
    }
    ForEachTable(stored.view, [&](TableRef &table) {
        table.database_id = table.database_id == THIS_LAKE ? lake.database_id : IdHere(table, databases);
    });
    std::ranges::sort(stored.view.sources, {}, &TableRef::Key);
    return stored;
}

} // namespace stoker
