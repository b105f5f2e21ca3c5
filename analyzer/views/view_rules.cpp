#include "analyzer/views/view_rules.hpp"

#include "analyzer/plan.hpp"
#include "analyzer/session_script.hpp"
#include "analyzer/views/column_fit.hpp"
#include "analyzer/views/query_binder.hpp"
#include "analyzer/views/view_aliases.hpp"
#include "analyzer/views/view_takeover.hpp"
#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"
#include "parser/printer.hpp"

#include <fmt/ranges.h>

namespace stoker {

namespace {

//! Each query of the table is compared with each of them, and each commit to it is told to each.
constexpr size_t MAX_VIEWS_OVER_A_TABLE = 10'000;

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

bool NoteIfMissing(const ast::QualifiedName &name, const AnalysisContext &context, Plan &plan) {
    const bool is_missing = !FindView(name, context) && !context.environment.tables.FindTable(name.parts);
    if (is_missing) {
        plan.Add(Note{fmt::format("no materialized view is named {}", Print(name))});
    }
    return is_missing;
}

const ViewDefinition &RequireView(const ast::QualifiedName &name, const AnalysisContext &context) {
    if (const auto *view = FindView(name, context)) {
        return *view;
    }
    if (const auto stored = FindUnscheduled(name, context)) {
        throw SqlError(name.span,
                       "materialized view {0} is unscheduled: its lake defines it, and this store does not. Run SYSTEM "
                       "START VIEW {0} to take it over",
                       stored->definition->table.Display());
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
        throw SqlError(span,
                       "{} is a database of type {}, which cannot hold a materialized view. Create the view in a "
                       "DuckDB database or a DuckLake, from where it can read this one",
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
        if (context.environment.lake_views.Find({taken->ref})) {
            throw SqlError(span,
                           "an unscheduled materialized view named {} already exists. Drop it, or take it over with "
                           "CREATE OR REPLACE",
                           taken->ref.Display());
        }
        throw SqlError(span, "a {} named {} already exists. Drop it, or choose another name",
                       taken->is_view ? "view" : "table", taken->ref.Display());
    }
}

void SetQuery(ViewDefinition &view, const ast::SqlText &query, const AnalysisContext &context) {
    view.query.text = query.text;
    view.query.time_zone = context.session.time_zone;
    view.query.settings = context.session.settings;
    view.query.search_path = SearchPathOf(context);
    view.sources.clear();
}

BoundQuery BindSources(ViewDefinition &view, const ast::SqlText *typed, SourceSpan trigger_span,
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
                       "the view would refresh on commit, but its query reads no table or Parquet file that Stoker can "
                       "follow. Give it a schedule, such as REFRESH EVERY 1 MINUTE");
    }
    for (const auto &source : bound.sources) {
        if (context.catalog.views.size() < MAX_VIEWS_OVER_A_TABLE) {
            break;
        }
        const auto users = context.catalog.view_links.Users(source.Key());
        if (users.size() >= MAX_VIEWS_OVER_A_TABLE && !std::ranges::binary_search(users, view.Key())) {
            throw SqlError("{} views read {}, which is the most. Drop one first", MAX_VIEWS_OVER_A_TABLE,
                           source.Display());
        }
    }
    view.sources = bound.sources;
    return bound;
}

void RequireNoCycle(const ViewDefinition &view, SourceSpan span, const AnalysisContext &context) {
    if (const auto cycle = DescribeCycle(context.catalog, view); !cycle.empty()) {
        throw SqlError(span, "the view would depend on itself: {}", cycle);
    }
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

void RequirePlainColumnList(const ViewDefinition &view, const BoundQuery &bound, SourceSpan span) {
    if (const auto place = FindMisplacedColumn(view.query.columns, bound.query_names)) {
        throw SqlError(span,
                       "the column list has {} in place {}, where the query has {}, so it could be read by name or by "
                       "position. Put both in one order, or give the query's columns other names",
                       QuoteName(view.query.columns[*place].name), *place + 1, QuoteName(bound.query_names[*place]));
    }
}

int64_t NewViewId(const TableRef &table, const AnalysisContext &context) {
    const auto seed =
        fmt::format("{} {} {}", table.Key(), context.now.time_since_epoch().count(), context.catalog.version);
    return static_cast<int64_t>(std::hash<std::string>{}(seed) >> 1);
}

void Revise(ViewDefinition &view, const AnalysisContext &context) {
    view.revised_at = std::max(context.now, view.revised_at + Duration(1));
}

void AddBuild(const ViewDefinition &view, const AnalysisContext &context, Plan &plan) {
    const auto change = view.keeps_rows    ? ViewChange::TAKE_OVER
                        : view.start_empty ? ViewChange::CREATE_EMPTY
                                           : ViewChange::CREATE;
    plan.Add(ViewStep(FinishViewChange{change, PresentName(view.table, context), view.id, view.pool}));
}

void AddFollowUp(const ViewDefinition &view, const std::optional<std::string> &old_comment, Plan &plan) {
    if (view.Storage().IsInLake() || view.comment != old_comment) {
        plan.Add(ViewStep(FollowViewChange{std::make_shared<ViewDefinition>(view), view.comment != old_comment}));
    }
}

void AddAlter(ViewDefinition view, const ViewDefinition &existing, const AnalysisContext &context, Plan &plan) {
    Revise(view, context);
    plan.Add(Put("alter", view));
    AddFollowUp(view, existing.comment, plan);
}

} // namespace stoker
