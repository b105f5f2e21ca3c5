#include "executor/views/rewrite/matching.hpp"

#include "executor/views/rewrite/roll_up.hpp"

#include <numeric>

namespace stoker::rewrite {
namespace {

//! The ways to pair the tables of self joins grow as a factorial.
constexpr int MAX_PAIRINGS = 24;

class Matcher {
public:
    Matcher(PlanKeys &keys, const Block &query, const BlockKeys &of_query, const Block &view, const BlockKeys &of_view,
            const ViewRows &rows)
        : keys(keys), query(query), of_query(of_query), view(view), of_view(of_view), rows(rows),
          asked(ConditionsOf(keys, query.predicates, of_query.columns)),
          query_facts(WithConstraints(asked, query, of_query)),
          view_facts(WithConstraints(ConditionsOf(keys, view.predicates, of_view.columns), view, of_view)) {}

    Match Run() {
        for (const auto &condition : ConditionsOf(keys, view.predicates, of_view.columns)) {
            if (!query_facts.Imply(condition)) {
                throw Unusable("its filter or join may leave out rows that the query needs");
            }
        }
        Relations inputs{rows.rows};
        Columns others;
        for (size_t i = 0; i < query.inputs.size(); i++) {
            if (std::ranges::count(of_view.inputs, of_query.inputs[i]) == 0) {
                inputs.push_back(query.inputs[i]);
                others = Merged(others, query.inputs[i]->columns);
            }
        }
        if (!std::ranges::all_of(inputs, StandsAlone)) {
            throw Unusable("the query joins it to a correlated subquery");
        }
        Translator translator(keys, {rows.held, of_view.columns, view_facts, view.is_grouped}, of_query.columns,
                              others);
        Match match;
        for (size_t i = 0; i < asked.size(); i++) {
            if (!view_facts.Imply(asked[i])) {
                match.filters.push_back(translator.Translate(query.predicates[i], "filter"));
            }
        }
        auto joined = Make(InnerJoin{match.filters}, inputs);
        const bool may_keep_groups = inputs.size() == 1 && (!query.groups.empty() || match.filters.empty());
        if (!query.is_grouped || (view.is_grouped && may_keep_groups && HasSameGroups())) {
            try {
                match.rows = RowForRow(translator, joined);
                return match;
            } catch (const Unusable &) {
                // An average can still be made from a sum and a count.
                if (!query.is_grouped) {
                    throw;
                }
            }
        }
        const Measures measures(keys, rows.held, of_view.columns, view_facts);
        if (view.is_grouped && view.groups.empty()) {
            const auto count = measures.RowCount();
            if (!count || inputs.size() > 1 || !query.groups.empty()) {
                throw Unusable("it has a row even where its tables have none");
            }
            joined = Where(joined, IsPositive(Ref(*count)));
        }
        match.rows = RollUp(translator, view.is_grouped ? &measures : nullptr, query, joined);
        return match;
    }

private:
    Conditions WithConstraints(Conditions conditions, const Block &block, const BlockKeys &of_block) {
        std::ranges::move(ConditionsOf(keys, block.constraints, of_block.columns), std::back_inserter(conditions));
        return conditions;
    }

    //! Whether no two of the view's rows that pass the query's filter fall into one of the query's groups, and none of
    //! them into two.
    bool HasSameGroups() {
        const auto covers = [&](const Exprs &groups, const ColumnKeys &columns, const Exprs &others,
                                const ColumnKeys &other_columns) {
            std::vector<Key> known;
            for (const auto &group : groups) {
                known.push_back(query_facts.Representative(keys.Of(*group, columns)));
            }
            return std::ranges::all_of(others, [&](const Expr &other) {
                const auto key = query_facts.Representative(keys.Of(*other, other_columns));
                return std::ranges::count(known, key) > 0 || query_facts.FixedValue(key);
            });
        };
        return query.groups.empty() == view.groups.empty() &&
               covers(query.groups, of_query.columns, view.groups, of_view.columns) &&
               covers(view.groups, of_view.columns, query.groups, of_query.columns);
    }

    Relation RowForRow(Translator &translator, Relation input) const {
        auto order = query.order;
        for (auto &key : order) {
            key.value = translator.TranslateOutput(key.value);
        }
        Project project;
        for (const auto &output : query.outputs) {
            project.outputs.push_back({NewColumn(output->return_type), translator.TranslateOutput(output)});
        }
        return Make(std::move(project), {order.empty() ? std::move(input) : Make(Sort{order}, {input})});
    }

    PlanKeys &keys;
    const Block &query;
    const BlockKeys &of_query;
    const Block &view;
    const BlockKeys &of_view;
    const ViewRows &rows;
    //! They go with the query's predicates.
    const Conditions asked;
    const Facts query_facts;
    const Facts view_facts;
};

} // namespace

std::optional<Match> MatchBlock(PlanKeys &keys, const Block &query, const Block &view, const ViewRows &rows) {
    const BlockKeys of_view(keys, view);
    const BlockKeys in_order(keys, query);
    const auto is_read = [&](Key input) { return std::ranges::count(in_order.inputs, input) > 0; };
    if ((view.is_grouped && !query.is_grouped) || !std::ranges::all_of(of_view.inputs, is_read)) {
        return std::nullopt;
    }
    std::vector<size_t> order(query.inputs.size());
    std::iota(order.begin(), order.end(), 0);
    const auto repeated = std::ranges::stable_partition(order, [&](size_t place) {
        const auto rows_of = [&](const Relation &input) { return keys.Of(input).rows; };
        const auto key = rows_of(query.inputs[place]);
        return std::ranges::count(query.inputs, key, rows_of) == 1 ||
               std::ranges::count(view.inputs, key, rows_of) == 0;
    });
    for (int pairings = 1;; pairings++) {
        try {
            return Matcher(keys, query, BlockKeys(keys, query, order), view, of_view, rows).Run();
        } catch (const Unusable &) {
            if (pairings == MAX_PAIRINGS || !std::ranges::next_permutation(repeated).found) {
                throw;
            }
        }
    }
}

} // namespace stoker::rewrite
