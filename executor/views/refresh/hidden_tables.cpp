#include "executor/views/refresh/hidden_tables.hpp"

#include "common/sql_text.hpp"
#include "executor/views/plan/view_plan.hpp"

namespace stoker {
namespace {

TableRef HiddenTableOf(const ViewDefinition &view, const RunStateTable &states, size_t number) {
    auto table = states.TableOf(view);
    table.name = fmt::format("state_{}_of_{}", number, StateTableName(view));
    return table;
}

} // namespace

TableRef HiddenTable(const ViewSession &session, size_t number) {
    return HiddenTableOf(session.view, session.states, number);
}

void DropHiddenTables(ViewSession &session, size_t first) {
    for (auto number = first; LookUpTable(session.connection, HiddenTable(session, number)); number++) {
        session.connection.Execute("DROP TABLE " + HiddenTable(session, number).Sql());
    }
}

void RenameHiddenTables(ViewSession &session, const ViewDefinition &previous) {
    DropHiddenTables(session);
    for (size_t number = 0;; number++) {
        const auto table = HiddenTableOf(previous, session.states, number);
        if (!LookUpTable(session.connection, table)) {
            return;
        }
        session.connection.Execute(
            fmt::format("ALTER TABLE {} RENAME TO {}", table.Sql(), QuoteName(HiddenTable(session, number).name)));
    }
}

} // namespace stoker
