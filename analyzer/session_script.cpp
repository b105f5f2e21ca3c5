#include "analyzer/session_script.hpp"

#include "common/sql_text.hpp"

#include <fmt/ranges.h>

namespace stoker {
namespace {

std::string SearchPathSql(const std::vector<SearchPathEntry> &path) {
    std::vector<std::string> schemas;
    schemas.reserve(path.size());
    for (const auto &entry : path) {
        schemas.push_back(QuoteNameIfNeeded(entry.database) + "." + QuoteNameIfNeeded(entry.schema));
    }
    return "SET search_path = " + QuoteString(fmt::format("{}", fmt::join(schemas, ",")));
}

} // namespace

std::vector<TableRef> SearchPathOf(const AnalysisContext &context) {
    std::vector<TableRef> path;
    for (const auto &entry : context.session.search_path) {
        if (const auto database = context.environment.tables.FindDatabaseByAlias(entry.database)) {
            path.push_back({database->id, database->alias, entry.schema, {}});
        }
    }
    return path;
}

void SessionScript::SwitchTo(const std::vector<TableRef> &search_path, const std::string &time_zone,
                             const std::map<std::string, std::string> &settings) {
    SessionInfo wanted{{}, time_zone, {}, settings};
    for (const auto &schema : search_path) {
        const auto database = context.environment.tables.FindDatabase(schema.database_id);
        wanted.search_path.push_back({database ? database->alias : schema.database, schema.schema});
    }
    SwitchTo(wanted);
}

void SessionScript::SwitchTo(const SessionInfo &wanted) {
    const bool is_first = statements.empty();
    if (!wanted.search_path.empty() && wanted.search_path != current.search_path) {
        current.search_path = wanted.search_path;
        Add(SearchPathSql(wanted.search_path));
    }
    if (!wanted.time_zone.empty() && wanted.time_zone != current.time_zone) {
        current.time_zone = wanted.time_zone;
        Add("SET TimeZone = " + QuoteString(wanted.time_zone));
    }
    for (const auto &[name, value] : current.settings) {
        if (!wanted.settings.contains(name)) {
            Add("RESET SESSION " + name);
        }
    }
    for (const auto &[name, value] : wanted.settings) {
        if (const auto set = current.settings.find(name);
            is_first || set == current.settings.end() || set->second != value) {
            Add(fmt::format("SET SESSION {} = {}", name, QuoteString(value)));
        }
    }
    current.settings = wanted.settings;
}

std::vector<std::string> SessionScript::Finish() {
    if (!statements.empty()) {
        SwitchTo(context.session);
    }
    return std::move(statements);
}

} // namespace stoker
