#include "executor/views/incremental/plan_text.hpp"

#include "common/overloaded.hpp"
#include "common/sql_text.hpp"
#include "executor/views/incremental/key_lookup.hpp"
#include "executor/views/incremental/maintenance_plan.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <set>

namespace stoker::incremental {

namespace {

//! Raise it whenever the same plan comes to keep other things in its hidden tables.
constexpr uint64_t STATE_LAYOUT = 1;

std::string Describe(const std::vector<SortKey> &keys) {
    std::string text;
    for (const auto &key : keys) {
        text += fmt::format("{}/{} ", fmt::underlying(key.direction), fmt::underlying(key.nulls));
    }
    return text;
}

//! What tells it from another of its kind, apart from its expressions.
std::string Particulars(const Operator &op) {
    return std::visit(
        Overloaded{
            [](const Scan &scan) {
                auto text = scan.table->name;
                for (const auto &output : scan.outputs) {
                    text += fmt::format(" {}", output.position);
                }
                return text;
            },
            [](const Generate &generate) {
                const auto &call = generate.call->Cast<duckdb::LogicalGet>();
                auto text = call.function.name;
                for (const auto &parameter : call.parameters) {
                    text += " " + parameter.ToSQLString();
                }
                return text;
            },
            [](const Join &join) { return fmt::format("{} {}", fmt::underlying(join.type), join.is_asof); },
            [](const Sort &sort) { return Describe(sort.keys); },
            [](const DistinctOn &distinct) { return Describe(distinct.order); },
            [](const Limit &limit) {
                return fmt::format("{} {} {}", limit.count.value_or(-1), limit.percent.value_or(-1), limit.offset);
            },
            [](const auto &) { return std::string(); },
        },
        op);
}

//! Empty for one that a reader would not look for.
std::string NameOf(const Relation &relation) {
    return std::visit(
        Overloaded{
            [](const Scan &scan) { return "scan " + QuoteNameIfNeeded(scan.table->name); },
            [](const Generate &generate) { return generate.call->Cast<duckdb::LogicalGet>().function.name + "()"; },
            [](const Join &join) {
                return fmt::format("{}{} join", join.is_asof ? "asof " : "",
                                   FoldCase(duckdb::JoinTypeToString(join.type)));
            },
            [](const Aggregate &aggregate) {
                return std::string(aggregate.outputs.empty() ? "distinct" : "aggregate");
            },
            [](const Values &) { return std::string("values"); },
            [](const Filter &) { return std::string("filter"); },
            [](const Unnest &) { return std::string("unnest"); },
            [](const Union &) { return std::string("union all"); },
            [](const InnerJoin &) { return std::string("inner join"); },
            [](const Window &) { return std::string("window"); },
            [](const DistinctOn &) { return std::string("distinct on"); },
            [](const Sort &) { return std::string("order by"); },
            [](const Limit &) { return std::string("limit"); },
            [](const auto &) { return std::string(); },
        },
        relation->op);
}

std::string RuleOfStored(const Relation &stored) {
    if (IsAccumulated(stored)) {
        return "additive";
    }
    if (IsTopN(StoredOperator(stored))) {
        return "merged with the first rows";
    }
    return stored->As<Stored>()->keys.empty() ? "whole" : "affected keys";
}

std::string OwnRule(const Relation &relation) {
    if (const auto *join = relation->As<Join>()) {
        return KeyConditions(*join).empty() ? "whole when its right side changes" : "affected keys";
    }
    if (const auto *filter = relation->As<Filter>(); filter && ReadsClock(filter->predicate)) {
        return "moving bound";
    }
    return relation->inputs.empty() && !relation->As<Scan>() ? "constant" : "signed rows";
}

struct RuleLister {
    //! `rule` holds down to the operator `last`.
    void List(const Relation &relation, size_t depth, std::string rule, Relation last) {
        if (!seen.insert(relation).second) {
            lines.push_back(fmt::format("{:{}}(as above)", "", 2 * depth));
            return;
        }
        if (relation->As<Stored>()) {
            rule = RuleOfStored(relation) + (lines.empty() && seen.size() == 1 ? "" : ", in a hidden table");
            last = StoredOperator(relation);
        }
        const bool is_subquery_order = relation->As<Sort>() && !last;
        if (const auto name = NameOf(relation); !name.empty() && !is_subquery_order) {
            lines.push_back(fmt::format("{:{}}{}: {}", "", 2 * depth++, name, last ? rule : OwnRule(relation)));
        }
        for (const auto &input : relation->inputs) {
            List(input, depth, rule, relation == last ? nullptr : last);
        }
    }

    std::vector<std::string> lines;
    std::set<Relation> seen;
};

} // namespace

std::string Fingerprint(const Relation &root) {
    // Columns and nodes are numbered anew, in the order in which they appear.
    Replacements numbers;
    std::map<Relation, size_t> places;
    std::string text;
    for (const auto &node : BottomUp(root)) {
        places.emplace(node, places.size());
        text += fmt::format("\n{} {}", node->op.index(), Particulars(node->op));
        for (const auto &input : node->inputs) {
            text += fmt::format(" <{}", places.at(input));
        }
        for (const auto &column : node->columns) {
            const auto &number = numbers.emplace(column.id, Ref({numbers.size(), column.type})).first->second;
            text += fmt::format(" {} {}", number->ToString(), column.type.ToString());
        }
        for (const auto &expression : ExpressionsOf(node->op)) {
            text += " " + Substitute(expression, numbers)->ToString();
        }
    }
    return fmt::format("{:016x}", XXH3_64bits_withSeed(text.data(), text.size(), STATE_LAYOUT));
}

std::vector<std::string> DescribeRules(const Relation &root) {
    auto sort = IsSorted(root) ? root : nullptr;
    while (sort && !sort->As<Sort>()) {
        sort = sort->Input();
    }
    RuleLister lister;
    lister.List(root, 0, "whole", sort);
    return lister.lines;
}

} // namespace stoker::incremental
