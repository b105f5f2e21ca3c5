#include "executor/lookup/planner/logical_lookup_join.hpp"

#include "executor/lookup/planner/lookup_session.hpp"
#include "executor/lookup/planner/physical_lookup_join.hpp"

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/execution/column_binding_resolver.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

namespace stoker {
namespace {

constexpr const char *EXTENSION_NAME = "stoker_lookup_join";

template <class Join, class Visit>
void ForEachField(Join &join, Visit visit) {
    visit(201, "table_index", join.table_index);
    visit(202, "table_types", join.table_types);
    visit(203, "is_left", join.is_left);
    visit(204, "source", join.source);
    visit(205, "description", join.description);
    visit(206, "key_width", join.key_width);
    visit(207, "expressions", join.expressions);
}

class JoinReader final : public duckdb::OperatorExtension {
public:
    JoinReader() {
        // DuckDB calls this for each statement that it cannot bind.
        Bind = [](duckdb::ClientContext &, duckdb::Binder &, duckdb::OperatorExtensionInfo *, duckdb::SQLStatement &) {
            return duckdb::BoundStatement();
        };
    }

    std::string GetName() override { return EXTENSION_NAME; }

    duckdb::unique_ptr<duckdb::LogicalExtensionOperator> Deserialize(duckdb::Deserializer &deserializer) override {
        auto join = duckdb::make_uniq<LogicalLookupJoin>();
        ForEachField(*join, [&](duckdb::field_id_t id, const char *name, auto &field) {
            deserializer.ReadProperty(id, name, field);
        });
        return join;
    }
};

} // namespace

LogicalLookupJoin *LogicalLookupJoin::From(duckdb::LogicalOperator &other) {
    return other.type == TYPE && other.GetName() == LOOKUP_JOIN_NAME ? static_cast<LogicalLookupJoin *>(&other)
                                                                     : nullptr;
}

duckdb::shared_ptr<duckdb::OperatorExtension> LogicalLookupJoin::Reader() {
    return duckdb::make_shared_ptr<JoinReader>();
}

duckdb::vector<duckdb::ColumnBinding> LogicalLookupJoin::GetColumnBindings() {
    auto bindings = children[0]->GetColumnBindings();
    std::ranges::copy(GenerateColumnBindings(table_index, table_types.size()), std::back_inserter(bindings));
    return bindings;
}

void LogicalLookupJoin::ResolveTypes() {
    types = children[0]->types;
    types.insert(types.end(), table_types.begin(), table_types.end());
}

void LogicalLookupJoin::ResolveColumnBindings(duckdb::ColumnBindingResolver &resolver,
                                              duckdb::vector<duckdb::ColumnBinding> &bindings) {
    // The resolver would check the conditions against the child's types alone, so their places are found here.
    const auto own_bindings = GetColumnBindings();
    for (auto &expression : expressions) {
        duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
            expression, [&](duckdb::BoundColumnRefExpression &column, duckdb::unique_ptr<duckdb::Expression> &owner) {
                const auto found = std::ranges::find(own_bindings, column.binding);
                if (found == own_bindings.end()) {
                    throw duckdb::InvalidInputException("a lookup join cannot reach the column %s", column.GetName());
                }
                owner = duckdb::make_uniq<duckdb::BoundReferenceExpression>(column.GetName(), column.return_type,
                                                                            found - own_bindings.begin());
            });
    }
    resolver.VisitOperator(*children[0]);
    bindings = own_bindings;
}

duckdb::PhysicalOperator &LogicalLookupJoin::CreatePlan(duckdb::ClientContext &context,
                                                        duckdb::PhysicalPlanGenerator &planner) {
    const auto session = LookupSession::Of(context);
    if (!session || source >= session->sources.size()) {
        throw duckdb::InvalidInputException("a lookup join's plan can run only in the statement that made it");
    }
    auto &child = planner.CreatePlan(*children[0]);
    auto &join = planner.Make<PhysicalLookupJoin>(*this, session->sources[source]);
    join.children.push_back(child);
    return join;
}

void LogicalLookupJoin::Serialize(duckdb::Serializer &serializer) const {
    LogicalExtensionOperator::Serialize(serializer);
    ForEachField(*this, [&](duckdb::field_id_t id, const char *name, const auto &field) {
        serializer.WriteProperty(id, name, field);
    });
}

std::string LogicalLookupJoin::GetExtensionName() const {
    return EXTENSION_NAME;
}

std::string LogicalLookupJoin::GetName() const {
    return LOOKUP_JOIN_NAME;
}

duckdb::InsertionOrderPreservingMap<std::string> LogicalLookupJoin::ParamsToString() const {
    auto parameters = description;
    SetParamsEstimatedCardinality(parameters);
    return parameters;
}

} // namespace stoker
