#include "executor/views/plan/partition_keys.hpp"

#include "common/sql_error.hpp"
#include "common/sql_text.hpp"

#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/parser.hpp>

namespace stoker {
namespace {

duckdb::unique_ptr<duckdb::ParsedExpression> ParseKey(const std::string &key) {
    try {
        return std::move(duckdb::Parser::ParseExpressionList(key).front());
    } catch (const duckdb::ParserException &) {
        throw SqlError("PARTITION BY takes columns, or calls such as month(column), and not {}", key);
    }
}

} // namespace

void CheckPartitionKeys(const ViewDefinition &view, const std::vector<ColumnInfo> &columns) {
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &ColumnInfo::name);
    const auto require = [&](const duckdb::ColumnRefExpression &reference) {
        const auto &wanted = reference.GetColumnName();
        if (std::ranges::none_of(names, [&](const std::string &name) { return EqualsIgnoringCase(name, wanted); })) {
            throw SqlError("PARTITION BY names {}, which is no column of the view{}", QuoteName(wanted),
                           DidYouMean(wanted, names));
        }
    };
    for (const auto &key : view.partition_by) {
        duckdb::ParsedExpressionIterator::VisitExpression<duckdb::ColumnRefExpression>(*ParseKey(key), require);
    }
}

} // namespace stoker
