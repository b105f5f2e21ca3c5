#include "executor/views/incremental/subqueries.hpp"

#include "executor/views/incremental/filter_placement.hpp"

namespace stoker::incremental {

namespace {

using duckdb::JoinType;

//! Rewrites one correlated join.
class DomainRemover {
public:
    DomainRemover(Join join, Relation left)
        : join(std::move(join)), correlation(*std::exchange(this->join.correlation, std::nullopt)),
          left(std::move(left)) {}

    [[nodiscard]] bool Uses(const Relation &relation) const {
        return std::ranges::any_of(BottomUp(relation), [&](const Relation &node) { return IsDomain(node); });
    }

    //! A domain whose columns are all equated with those of one other input only limits the results to those that
    //! will be asked for. The others do no harm.
    [[nodiscard]] Relation DropEquated(const Relation &relation) const {
        if (relation->As<Shared>()) {
            return relation;
        }
        auto mapped = MapInputs(relation, [&](const Relation &input) { return DropEquated(input); });
        const auto domain = DomainAmongInputs(mapped);
        for (size_t i = 0; domain && i < mapped->inputs.size(); i++) {
            if (auto dropped = mapped->inputs[i] == domain ? nullptr : TakeFrom(mapped, domain, mapped->inputs[i])) {
                return dropped;
            }
        }
        return mapped;
    }

    //! Where the right side treats each row of its domain by itself, the left side can take the domain's place.
    [[nodiscard]] Relation Graft(const Relation &right) const {
        const auto others = OtherConditions(right);
        const bool needs_one_row = join.type != JoinType::INNER;
        if (needs_one_row && (!others.empty() || (join.type != JoinType::SINGLE && join.type != JoinType::LEFT))) {
            return nullptr;
        }
        const auto grafted = GraftInto(right, needs_one_row);
        return grafted && !others.empty() ? PushFilter(grafted, And(others)) : grafted;
    }

    //! An EXISTS that only compares the domain with its own tables is a semi join on those comparisons.
    [[nodiscard]] Relation LiftComparisons(Relation right) const {
        if ((join.type != JoinType::SEMI && join.type != JoinType::ANTI) || !OtherConditions(right).empty()) {
            return nullptr;
        }
        while (right->As<Project>()) {
            right = right->Input();
        }
        const auto domain = DomainAmongInputs(right);
        if (!domain) {
            return nullptr;
        }
        auto inputs = right->inputs;
        std::erase(inputs, domain);
        const auto own_columns = JoinAll(inputs, {})->columns;
        Replacements outer;
        for (size_t i = 0; i < domain->columns.size(); i++) {
            outer[domain->columns[i].id] = Ref(correlation.columns[i]);
        }
        Join lifted{join.type};
        Exprs own_predicates;
        for (const auto &predicate : right->As<InnerJoin>()->predicates) {
            if (HasAll(own_columns, ColumnsOf(predicate))) {
                own_predicates.push_back(predicate);
            } else if (const auto condition = AsComparisonOf(predicate, domain->columns, own_columns)) {
                lifted.conditions.push_back({Substitute(condition->left, outer), condition->type, condition->right});
            } else {
                return nullptr;
            }
        }
        const auto tables = JoinAll(inputs, own_predicates);
        return lifted.conditions.empty() || Uses(tables) ? nullptr : Make(std::move(lifted), {left, tables});
    }

    [[nodiscard]] Relation Joined(const Relation &new_left, const Relation &right) const {
        return join.type == JoinType::INNER ? Make(InnerJoin{ExpressionsOf(join)}, {new_left, right})
                                            : Make(join, {new_left, right});
    }

private:
    [[nodiscard]] bool IsDomain(const Relation &relation) const {
        const auto *domain = relation->As<Domain>();
        return domain && domain->correlation_id == correlation.id;
    }

    [[nodiscard]] Relation DomainAmongInputs(const Relation &relation) const {
        const auto found = std::ranges::find_if(relation->inputs, [&](const auto &input) { return IsDomain(input); });
        return relation->As<InnerJoin>() && found != relation->inputs.end() ? *found : nullptr;
    }

    static Relation TakeFrom(const Relation &relation, const Relation &domain, const Relation &source) {
        Replacements values;
        std::vector<Computed> columns;
        Exprs predicates;
        for (const auto &predicate : relation->As<InnerJoin>()->predicates) {
            const auto equality = AsComparisonOf(predicate, domain->columns, source->columns);
            const auto column = equality && equality->IsEquality() ? AsColumn(equality->left) : std::nullopt;
            if (!column || HasLooseEquality(column->type) || !values.emplace(column->id, equality->right).second) {
                predicates.push_back(predicate);
                continue;
            }
            columns.push_back({*column, equality->right});
            if (!equality->MatchesNulls()) {
                predicates.push_back(IsNotNull(equality->right));
            }
        }
        if (columns.size() < domain->columns.size()) {
            return nullptr;
        }
        for (auto &predicate : predicates) {
            predicate = Substitute(predicate, values);
        }
        auto inputs = relation->inputs;
        std::erase(inputs, domain);
        return With(JoinAll(inputs, predicates), columns);
    }

    //! The left side's column whose value this one of the right side carries, if any.
    [[nodiscard]] std::optional<Column> Origin(const Relation &relation, const Column &column) const {
        if (IsDomain(relation)) {
            return correlation.columns.at(std::ranges::find(relation->columns, column) - relation->columns.begin());
        }
        if (const auto *project = relation->As<Project>()) {
            const auto source = AsColumn(std::ranges::find(project->outputs, column, &Computed::column)->value);
            return source ? Origin(relation->Input(), *source) : std::nullopt;
        }
        const auto input = std::ranges::find_if(relation->inputs, [&](auto &one) { return Has(one->columns, column); });
        return input == relation->inputs.end() ? std::nullopt : Origin(*input, column);
    }

    //! Those that do more than bring each left row together with the results for its values.
    [[nodiscard]] Exprs OtherConditions(const Relation &right) const {
        auto others = join.predicates;
        for (const auto &condition : join.conditions) {
            const auto outer = AsColumn(condition.left);
            const auto inner = AsColumn(condition.right);
            if (!condition.MatchesNulls() || !outer || !inner || Origin(right, *inner) != outer) {
                others.push_back(Compare(condition));
            }
        }
        return others;
    }

    static bool KeepsEachRowOnce(const Relation &relation) {
        const auto *inner = relation->As<Join>();
        if (!inner || inner->type != JoinType::LEFT) {
            return relation->As<Project>() || (inner && (inner->mark || inner->type == JoinType::SINGLE));
        }
        const auto *aggregate = relation->inputs[1]->As<Aggregate>();
        return aggregate && std::ranges::all_of(aggregate->groups, [&](const Column &group) {
                   return std::ranges::any_of(inner->conditions, [&](const Comparison &condition) {
                       return condition.IsEquality() && AsColumn(condition.right) == group;
                   });
               });
    }

    [[nodiscard]] Relation GraftInto(const Relation &relation, bool needs_one_row) const {
        if (IsDomain(relation)) {
            std::vector<Computed> copies;
            for (const auto &column : relation->columns) {
                copies.push_back({column, Ref(correlation.columns.at(copies.size()))});
            }
            return With(left, copies);
        }
        auto inputs = relation->inputs;
        const auto uses = [&](const Relation &input) { return Uses(input); };
        const auto carrier = std::ranges::find_if(inputs, uses);
        const auto *inner = relation->As<Join>();
        const bool is_row_by_row = relation->As<Project>() || relation->As<Filter>() || relation->As<Unnest>() ||
                                   relation->As<Generate>() || relation->As<InnerJoin>() ||
                                   (inner && !inner->is_asof && carrier == inputs.begin());
        if (!is_row_by_row || std::ranges::count_if(inputs, uses) != 1 ||
            (needs_one_row && !KeepsEachRowOnce(relation))) {
            return nullptr;
        }
        *carrier = GraftInto(*carrier, needs_one_row);
        if (!*carrier) {
            return nullptr;
        }
        auto op = relation->op;
        if (auto *project = std::get_if<Project>(&op)) {
            for (const auto &column : left->columns) {
                project->outputs.push_back({column, Ref(column)});
            }
        }
        return Make(std::move(op), std::move(inputs));
    }

    Join join;
    const Correlation correlation;
    const Relation left;
};

class Decorrelator {
public:
    Relation Rewrite(const Relation &relation) {
        if (const auto found = rewritten.find(relation); found != rewritten.end()) {
            return found->second;
        }
        return rewritten[relation] = RewriteAnew(relation);
    }

private:
    Relation RewriteAnew(const Relation &relation) {
        if (const auto *domain = relation->As<Domain>()) {
            const auto &values = domains.at(domain->correlation_id);
            return Rename(values, values->columns, domain->columns);
        }
        const auto *join = relation->As<Join>();
        if (!join || !join->correlation) {
            return MapInputs(relation, [&](const Relation &input) { return Rewrite(input); });
        }
        const DomainRemover remover(*join, relation->inputs[0]);
        const auto right = remover.DropEquated(relation->inputs[1]);
        if (!remover.Uses(right)) {
            const auto left = Rewrite(relation->inputs[0]);
            return remover.Joined(left, Rewrite(right));
        }
        if (const auto grafted = remover.Graft(right)) {
            return Rewrite(grafted);
        }
        if (const auto lifted = remover.LiftComparisons(right)) {
            return Rewrite(lifted);
        }
        const auto left = Make(Shared{}, {Rewrite(relation->inputs[0])});
        const auto values = NewColumnsLike(join->correlation->columns);
        domains[join->correlation->id] =
            Make(Shared{}, {Make(Aggregate{values}, {Rename(left, join->correlation->columns, values)})});
        return remover.Joined(left, Rewrite(right));
    }

    std::map<Relation, Relation> rewritten;
    std::map<uint64_t, Relation> domains;
};

} // namespace

Relation Decorrelate(const Relation &root) {
    return Decorrelator().Rewrite(root);
}

} // namespace stoker::incremental
