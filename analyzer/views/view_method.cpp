#include "analyzer/views/view_method.hpp"

#include "analyzer/views/query_binder.hpp"
#include "common/sql_error.hpp"

namespace stoker {
namespace {

MaintenanceRules RulesOf(const ViewDefinition &view, const AnalysisContext &context) {
    const auto obstacle = DeclaredObstacle(view);
    return obstacle.empty() ? context.environment.queries.RulesOf(view) : MaintenanceRules{obstacle};
}

std::vector<std::string> LinesOf(const ViewDefinition &view, const MaintenanceRules &rules) {
    if (!rules.obstacle.empty()) {
        return {"each refresh is a full one, because " + rules.obstacle};
    }
    std::vector<std::string> lines = {view.method == ViewMethod::AUTO
                                          ? "a refresh is incremental where that is cheaper, by these rules:"
                                          : "a refresh is incremental, by these rules:"};
    for (const auto &line : rules.lines) {
        lines.push_back("  " + line);
    }
    return lines;
}

} // namespace

std::vector<std::string> DescribeMethod(const ViewDefinition &view, const AnalysisContext &context) {
    return LinesOf(view, RulesOf(view, context));
}

std::vector<std::string> CheckMethod(const ViewDefinition &view, SourceSpan span, const AnalysisContext &context) {
    const bool insists = view.method == ViewMethod::INCREMENTAL;
    if (!insists && !context.explain) {
        return {};
    }
    const auto rules = RulesOf(view, context);
    if (insists && !rules.obstacle.empty()) {
        throw SqlError(span, "the view cannot be INCREMENTAL, because {}. Make it REFRESH AUTO or REFRESH FULL",
                       rules.obstacle);
    }
    return context.explain ? LinesOf(view, rules) : std::vector<std::string>();
}

void AddNotes(const std::vector<std::string> &lines, Plan &plan) {
    for (const auto &line : lines) {
        plan.Add(Note{line});
    }
}

void ApplyPartitioning(ViewDefinition &view, const std::vector<ast::SqlText> &keys) {
    for (const auto &key : keys) {
        if (view.target) {
            throw SqlError(key.span, "PARTITION BY cannot go with TO. Partition {} itself", view.target->Display());
        }
        if (!view.table.IsInLake()) {
            throw SqlError(key.span, "only a view in a lake can be partitioned. Leave PARTITION BY out");
        }
        view.partition_by.push_back(key.text);
    }
}

} // namespace stoker
