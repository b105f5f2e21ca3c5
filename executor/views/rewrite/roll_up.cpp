#include "executor/views/rewrite/roll_up.hpp"

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <fmt/format.h>

namespace stoker::rewrite {
namespace {

using duckdb::BoundAggregateExpression;

class Roller {
public:
    Roller(Translator &translator, const Measures *measures)
        : translator(translator), context(translator.keys.context), measures(measures) {}

    Relation Run(const Block &query, const Relation &rows) {
        std::vector<Computed> groups;
        for (const auto &group : query.groups) {
            groups.push_back({NewColumn(group->return_type), translator.TranslateKey(group)});
            aggregate.groups.push_back(groups.back().column);
            results[KeyInQuery(group)] = Ref(groups.back().column);
        }
        Project project;
        for (const auto &output : query.outputs) {
            project.outputs.push_back({NewColumn(output->return_type), Result(output)});
        }
        return Make(std::move(project), {Make(aggregate, {With(rows, groups)})});
    }

private:
    Key KeyInQuery(const Expr &expression) { return translator.keys.Of(*expression, translator.query_columns); }

    //! An output, from the new groups and aggregates.
    Expr Result(const Expr &output) {
        const auto key = KeyInQuery(output);
        if (const auto known = results.find(key); known != results.end()) {
            return known->second;
        }
        if (output->GetExpressionClass() == duckdb::ExpressionClass::BOUND_AGGREGATE) {
            return results[key] = Cast(RollCall(output), output->return_type);
        }
        auto copy = output->Copy();
        duckdb::ExpressionIterator::EnumerateChildren(*copy, [&](duckdb::unique_ptr<duckdb::Expression> &child) {
            child = Result(Share(std::move(child)))->Copy();
        });
        return Share(std::move(copy));
    }

    Expr Add(const Expr &call) {
        return Ref(aggregate.outputs.emplace_back(NewColumn(call->return_type), call).column);
    }

    Expr RollCall(const Expr &value) {
        const auto &call = value->Cast<BoundAggregateExpression>();
        const auto function = AdditiveFunction(value);
        if (!measures || (!function && IgnoresCopies(call))) {
            return Add(translator.TranslateArguments(value));
        }
        if (!function) {
            throw Unusable(fmt::format("{}() cannot be made from the values of its groups", call.function.name));
        }
        if (function != Additive::AVERAGE) {
            return Total(*function, value);
        }
        return Average(context, Total(Additive::SUM, value), Total(Additive::COUNT, value),
                       call.children[0]->return_type);
    }

    static bool IgnoresCopies(const BoundAggregateExpression &call) {
        const auto &name = call.function.name;
        // min(x, n) gives the n least values, copies included.
        return call.IsDistinct() || name == "approx_count_distinct" ||
               ((name == "min" || name == "max") && call.children.size() == 1);
    }

    //! That function of the call's argument, over all the rows of the view's groups.
    Expr Total(Additive function, const Expr &call) {
        const auto part = Part(function, call);
        if (function == Additive::MIN || function == Additive::MAX) {
            return Add(CallAggregate(context, function == Additive::MIN ? "min" : "max", {part}));
        }
        const auto sum = Add(CallAggregate(context, "sum", {part}));
        return function == Additive::COUNT ? CountFromSum(sum) : sum;
    }

    //! The same over the rows of one of the view's groups.
    Expr Part(Additive function, const Expr &value) {
        const auto &call = value->Cast<BoundAggregateExpression>();
        const auto &columns = translator.query_columns;
        if (const auto stored = measures->Find(function, ArgumentOf(value), columns)) {
            return Ref(*stored);
        }
        const auto whole = call.children.empty() ? Integer(1) : Expr(value, call.children[0].get());
        if (const auto stored = call.filter ? measures->Find(function, whole, columns) : std::nullopt) {
            return Case(translator.Translate(Expr(value, call.filter.get()), "FILTER"), Ref(*stored),
                        Null(stored->type));
        }
        // Else the argument must be the same in all of those rows.
        auto argument = translator.Translate(ArgumentOf(value), call.function.name);
        if (function == Additive::MIN || function == Additive::MAX) {
            return argument;
        }
        const auto rows = measures->RowCount();
        if (!rows) {
            throw Unusable("it has no count(*)");
        }
        if (function == Additive::COUNT) {
            return Case(IsNotNull(argument), Ref(*rows), Integer(0));
        }
        return Call(context, "*", {Cast(argument, CallAggregate(context, "sum", {argument})->return_type), Ref(*rows)});
    }

    Translator &translator;
    duckdb::ClientContext &context;
    const Measures *measures;
    Aggregate aggregate;
    std::unordered_map<Key, Expr> results;
};

} // namespace

Relation RollUp(Translator &translator, const Measures *measures, const Block &query, const Relation &rows) {
    return Roller(translator, measures).Run(query, rows);
}

Expr CountFromSum(const Expr &sum) {
    return Case(IsNotNull(sum), Cast(sum, duckdb::LogicalType::BIGINT), Integer(0));
}

} // namespace stoker::rewrite
