#include "analyzer/views/view_rules.hpp"

#include "analyzer/views/query_binder.hpp"
#include "analyzer/views/view_aliases.hpp"
#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"
#include "parser/printer.hpp"

#include <fmt/ranges.h>

namespace stoker {

namespace {

bool IsDetachedAndNamed(const TableRef &table, const NameParts &name, const AnalysisContext &context) {
    const auto schema = name.size() == 3 ? name[1] : "main";
    return EqualsIgnoringCase(table.name, name.back()) && EqualsIgnoringCase(table.database, name.front()) &&
           EqualsIgnoringCase(table.schema, schema) && !context.environment.tables.FindDatabase(table.database_id);
}

std::string SuggestView(const NameParts &name, const AnalysisContext &context) {
    std::vector<std::string> names;
    for (const auto &[key, view] : context.catalog.views) {
        if (EqualsIgnoringCase(view->table.name, name.back())) {
            return fmt::format(". Did you mean {}?", PresentName(view->table, context).Display());
        }
        names.push_back(view->table.name);
    }
    return DidYouMean(name.back(), names);
}

std::string DescribeSources(const BoundQuery &bound, bool append) {
    std::vector<std::string> names;
    names.reserve(bound.sources.size());
    for (const auto &source : bound.sources) {
        names.push_back(source.Display());
    }
    auto reads = names.empty() ? "it reads no table" : fmt::format("it reads {}", fmt::join(names, ", "));
    if (append) {
        return reads;
    }
    return bound.unskippable_reason.empty()
               ? reads + "; a refresh is skipped if nothing has changed"
               : fmt::format("{}; no refresh is skipped, because {}", reads, bound.unskippable_reason);
}

} // namespace

const ViewDefinition *FindView(const ast::QualifiedName &name, const AnalysisContext &context) {
    auto &tables = context.environment.tables;
    for (const auto &candidate : tables.Candidates(name.parts)) {
        if (const auto *view = context.catalog.FindView(candidate)) {
            return view;
        }
        if (tables.FindTable({candidate.database, candidate.schema, candidate.name})) {
            return nullptr;
        }
    }
    if (name.parts.size() > 1) {
        for (const auto &[key, view] : context.catalog.views) {
            if (IsDetachedAndNamed(view->table, name.parts, context)) {
                return view.get();
            }
        }
    }
    return nullptr;
}

const ViewDefinition &RequireView(const ast::QualifiedName &name, const AnalysisContext &context) {
    if (const auto *view = FindView(name, context)) {
        return *view;
    }
    if (const auto table = context.environment.tables.FindTable(name.parts)) {
        throw SqlError(name.span, "{} is a plain {}, not a materialized view", table->ref.Display(),
                       table->is_view ? "view" : "table");
    }
    throw SqlError(name.span, "no materialized view is named {}{}", Print(name), SuggestView(name.parts, context));
}

const ViewDefinition &RequireReadyView(const ast::QualifiedName &name, const AnalysisContext &context) {
    const auto &view = RequireView(name, context);
    RequireReady(view, name.span, context);
    return view;
}

void RequireReady(const ViewDefinition &view, SourceSpan span, const AnalysisContext &context) {
    if (view.phase != ViewPhase::READY) {
        const auto *change = view.phase == ViewPhase::CREATING   ? "created"
                             : view.phase == ViewPhase::RENAMING ? "renamed"
                                                                 : "dropped";
        throw SqlError(span, "materialized view {} is being {}. Try again when that has ended",
                       PresentName(view.table, context).Display(), change);
    }
}

ViewDefinition UnderPresentAliases(const ViewDefinition &view, const AnalysisContext &context) {
    return UnderPresentAliases(view, AliasFinder([&](const std::string &database_id) {
                                   const auto database = context.environment.tables.FindDatabase(database_id);
                                   return database ? std::optional(database->alias) : std::nullopt;
                               }));
}

TableRef PresentName(TableRef table, const AnalysisContext &context) {
    if (const auto database = context.environment.tables.FindDatabase(table.database_id)) {
        table.database = database->alias;
    }
    return table;
}

void RequireWritable(const TableRef &table, SourceSpan span, const AnalysisContext &context) {
    const auto database = context.environment.tables.FindDatabase(table.database_id);
    if (!database) {
        throw SqlError(span, "database {} is not attached", QuoteNameIfNeeded(table.database));
    }
    if (database->type != "duckdb" && !database->IsLake()) {
        throw SqlError(span, "{} is a {} database. A materialized view must be in a DuckDB database or a lake",
                       QuoteNameIfNeeded(database->alias), database->type);
    }
    if (database->read_only) {
        throw SqlError(span, "database {} is attached read-only", QuoteNameIfNeeded(database->alias));
    }
}

void RequireNoRenameFrom(const TableRef &table, SourceSpan span, const AnalysisContext &context) {
    for (const auto &[key, view] : context.catalog.views) {
        if (view->phase == ViewPhase::RENAMING && view->previous->table == table) {
            throw SqlError(span, "materialized view {} is being renamed. Try again when that has ended",
                           table.Display());
        }
    }
}

void RequireFreeName(const TableRef &table, SourceSpan span, const AnalysisContext &context) {
    RequireNoRenameFrom(table, span, context);
    if (context.catalog.FindView(table)) {
        throw SqlError(span, "a materialized view named {} already exists", table.Display());
    }
    if (const auto taken = context.environment.tables.FindTable({table.database, table.schema, table.name})) {
        throw SqlError(span, "a {} named {} already exists. Drop it, or choose another name",
                       taken->is_view ? "view" : "table", taken->ref.Display());
    }
}

void SetQuery(ViewDefinition &view, const ast::SqlText &query, const AnalysisContext &context) {
    view.query.text = query.text;
    view.query.time_zone = context.session.time_zone;
    view.query.search_path.clear();
    for (const auto &entry : context.session.search_path) {
        if (const auto database = context.environment.tables.FindDatabaseByAlias(entry.database)) {
            view.query.search_path.push_back({database->id, database->alias, entry.schema, {}});
        }
    }
    view.sources.clear();
}

std::string BindSources(ViewDefinition &view, const ast::SqlText *typed, SourceSpan trigger_span,
                        const AnalysisContext &context) {
    BoundQuery bound;
    try {
        bound = context.environment.queries.Bind(view);
    } catch (SqlError &error) {
        if (!typed) {
            error.span = trigger_span;
        } else if (error.span) {
            const auto place = [&](size_t offset) { return std::min(typed->span.begin + offset, typed->span.end); };
            error.span = SourceSpan{place(error.span->begin), place(error.span->end)};
        } else {
            error.span = typed->span;
        }
        throw;
    }
    if (view.on_commit && !bound.reads_watched_table) {
        throw SqlError(trigger_span,
                       "the view would refresh on commit, but its query reads no table of a DuckDB database or a lake. "
                       "Give it a schedule, such as REFRESH EVERY 1 MINUTE");
    }
    view.sources = bound.sources;
    return DescribeSources(bound, view.append);
}

void RequireNoCycle(const ViewDefinition &view, SourceSpan span, const AnalysisContext &context) {
    if (const auto cycle = DescribeCycle(context.catalog, view); !cycle.empty()) {
        throw SqlError(span, "the view would depend on itself: {}", cycle);
    }
}

} // namespace stoker
