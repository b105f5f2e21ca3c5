#include "analyzer/plan.hpp"
#include "analyzer/views/column_fit.hpp"
#include "analyzer/views/query_text.hpp"
#include "analyzer/views/view_clauses.hpp"
#include "analyzer/views/view_method.hpp"
#include "analyzer/views/view_rules.hpp"
#include "analyzer/views/view_takeover.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "catalog/views/view_graph.hpp"
#include "common/sql_text.hpp"
#include "parser/printer.hpp"

#include <set>

namespace stoker {

namespace {

//! Spacing and comments are no change.
bool HoldsSameRows(const ViewDefinition &left, const ViewDefinition &right) {
    const auto parts = [](const ViewDefinition &view) {
        return std::tie(view.query.search_path, view.query.time_zone, view.query.settings, view.sources, view.target,
                        view.append, view.partition_by);
    };
    return NormalizedQuery(left) == NormalizedQuery(right) && parts(left) == parts(right);
}

//! One CREATE of a view that the statement has defined and bound.
class Creation {
public:
    Creation(const ast::CreateView &create, ViewDefinition defined, BoundQuery bound, const AnalysisContext &context,
             Plan &plan)
        : create(create), view(std::move(defined)), bound(std::move(bound)), context(context), plan(plan),
          existing(context.catalog.FindView(view.table)), stored(context.environment.lake_views.Find(view)),
          earlier(existing ? UnderPresentAliases(*existing, context)
                  : stored ? stored->definition
                           : std::nullopt) {}

    void Analyze() {
        const bool is_same = earlier && HoldsSameRows(view, *earlier) && (existing || !stored->is_redacted);
        // A stored list keeps its meaning, even one that would be refused today.
        if (is_same) {
            view.query = earlier->query;
        } else {
            RequirePlainColumnList(view, bound,
                                   create.columns.empty() ? create.name.span : create.columns[0].name.span);
        }
        if (existing && is_same && JoinsCreation()) {
            return;
        }
        if (earlier) {
            CheckReplaceable();
        }
        if (!(is_same || KeepsAppendedRows()) || !HasRows()) {
            Build();
        } else if (existing) {
            AlterInPlace();
        } else {
            auto catalog = context.catalog;
            AddTakeover(view, *stored, create.name.span, catalog, context, plan);
        }
    }

private:
    [[nodiscard]] std::optional<TableInfo> FindTable(const TableRef &table) const {
        return context.environment.tables.FindTable({table.database, table.schema, table.name});
    }

    [[nodiscard]] bool HasRows() const { return existing ? FindTable(view.table).has_value() : stored.has_value(); }

    //! The statement's view with the parts of the existing one that no statement gives.
    [[nodiscard]] ViewDefinition InPlaceOfExisting() const {
        auto heir = view;
        const auto kept = [](auto &of) {
            return std::tie(of.id, of.revised_at, of.start_empty, of.switch_state, of.phase, of.or_replace,
                            of.keeps_rows, of.previous, of.unknown);
        };
        kept(heir) = kept(*existing);
        return heir;
    }

    //! Another process that runs the same script may be creating it now.
    bool JoinsCreation() {
        const bool joins = existing->phase == ViewPhase::CREATING && InPlaceOfExisting() == *earlier;
        if (joins) {
            AddBuild(*existing, context, plan);
        }
        return joins;
    }

    void CheckReplaceable() const {
        const auto span = create.name.span;
        RequireReady(*earlier, span, context);
        if (earlier->target.has_value() != view.target.has_value() ||
            earlier->Storage().database_id != view.Storage().database_id) {
            throw SqlError(span, "OR REPLACE cannot add or remove TO, or move it to another database. Drop {} first",
                           view.table.Display());
        }
        if (earlier->append && !view.append && earlier->Storage() == view.Storage() && HasRows()) {
            throw SqlError(span,
                           "{} is an APPEND view, whose rows cannot be computed again. Keep APPEND, or drop it first",
                           view.table.Display());
        }
    }

    //! Throws if they no longer fit. Format 1 left no definition in a lake, so its rows may be appended ones.
    [[nodiscard]] bool KeepsAppendedRows() const {
        if (!view.append || !HasRows() || (earlier && (!earlier->append || earlier->Storage() != view.Storage()))) {
            return false;
        }
        if (earlier && earlier->partition_by != view.partition_by) {
            throw SqlError(
                create.name.span,
                "{0} keeps its appended rows, and so its PARTITION BY. Use ALTER TABLE {0} SET PARTITIONED BY",
                view.table.Display());
        }
        if (const auto table = view.target ? std::nullopt : FindTable(view.table);
            table && table->columns != bound.columns) {
            throw SqlError(create.query.span,
                           "{0} keeps its appended rows, but {1}. Cast it in the query, or drop {0} first",
                           view.table.Display(), DescribeMisfit(table->columns, bound.columns));
        }
        return true;
    }

    void AlterInPlace() {
        auto heir = InPlaceOfExisting();
        // Another store may have given the lake's copy another query, which this statement then overrules.
        const bool is_overruled = stored && stored->definition && stored->definition->revised_at > heir.revised_at;
        if (heir == *earlier && !is_overruled) {
            plan.Add(Note{fmt::format("materialized view {} is already so defined", view.table.Display())});
            return;
        }
        heir.revised_at = is_overruled ? stored->definition->revised_at : heir.revised_at;
        AddAlter(std::move(heir), *existing, context, plan);
    }

    void Build() {
        RequireWritable(view.table, create.name.span, context);
        if (existing) {
            view.switch_state = existing->switch_state;
            view.previous = *context.catalog.views.Find(view.Key());
        }
        view.id = NewViewId(view.table, context);
        view.phase = ViewPhase::CREATING;
        view.or_replace = create.mode != ast::CreateMode::PLAIN;
        Revise(view, context);
        plan.Add(Put(existing ? "replace" : "create", view));
        plan.Add(Note{DescribeSources(bound, view.append)});
        AddBuild(view, context, plan);
    }

    const ast::CreateView &create;
    ViewDefinition view;
    const BoundQuery bound;
    const AnalysisContext &context;
    Plan &plan;
    //! The view of this name in the store, and in its lake.
    const ViewDefinition *const existing;
    const std::optional<StoredView> stored;
    //! The first of those two, under the present aliases.
    const std::optional<ViewDefinition> earlier;
};

//! Whether IF NOT EXISTS has found a view to leave as it is.
bool KeepExisting(const ast::CreateView &create, const TableRef &table, const std::optional<StoredView> &stored,
                  const AnalysisContext &context, Plan &plan) {
    const auto *existing = context.catalog.FindView(table);
    if (existing && existing->phase == ViewPhase::CREATING) {
        AddBuild(*existing, context, plan);
    } else if (existing) {
        RequireReady(*existing, create.name.span, context);
        plan.Add(Note{fmt::format("materialized view {} already exists", table.Display())});
    } else if (stored && stored->definition && !stored->is_redacted) {
        RequireNoRenameFrom(table, create.name.span, context);
        AddTakeovers({*stored}, create.name.span, context, plan);
    } else {
        return false;
    }
    return true;
}

} // namespace

void AnalyzeCreateView(const ast::CreateView &create, const AnalysisContext &context, Plan &plan) {
    const auto table = PlaceView(create.name, context);
    const bool if_not_exists = create.mode == ast::CreateMode::IF_NOT_EXISTS;
    const auto stored =
        if_not_exists && !context.catalog.FindView(table) ? context.environment.lake_views.Find({table}) : std::nullopt;
    if (if_not_exists && KeepExisting(create, table, stored, context, plan)) {
        return;
    }
    // OR REPLACE may take over the table of a view whose definition is lost. Only building can tell if it is one.
    if (create.mode == ast::CreateMode::OR_REPLACE || stored) {
        RequireNoRenameFrom(table, create.name.span, context);
    } else {
        RequireFreeName(table, create.name.span, context);
    }
    auto view = DefineView(create, table, context);
    const auto trigger_span = create.refresh && create.refresh->trigger
                                  ? TriggerSpan(*create.refresh)
                                  : SourceSpan(create.populate.value_or(create.name.span));
    auto bound = BindSources(view, &create.query, trigger_span, context);
    RequireNoCycle(view, create.name.span, context);
    const auto rules = CheckMethod(
        view, create.refresh && create.refresh->method ? create.refresh->method->span : create.query.span, context);
    Creation(create, std::move(view), std::move(bound), context, plan).Analyze();
    AddNotes(rules, plan);
}

} // namespace stoker
