#include "executor/host/compat/commit_changes.hpp"

#include "common/sql_text.hpp"

#include <charconv>

namespace stoker {

namespace {

constexpr std::pair<std::string_view, bool TableChange::*> KINDS[] = {
    {"inserted_into_table", &TableChange::inserted_files},
    {"deleted_from_table", &TableChange::deleted_files},
    {"inlined_insert", &TableChange::inlined_insert},
    {"inlined_delete", &TableChange::inlined_delete},
    {"altered_table", &TableChange::altered},
    {"merge_adjacent", &TableChange::compacted},
    {"rewrite_delete", &TableChange::compacted},
    {"compacted_table", &TableChange::compacted},
    {"merge_adjacent", &TableChange::merged},
    {"compacted_table", &TableChange::merged},
    {"inline_flush", &TableChange::flushed},
    {"flushed_inlined", &TableChange::flushed},
    {"dropped_table", &TableChange::dropped},
    {"dropped_view", &TableChange::dropped},
};

void AddChange(std::string_view entry, CommitChanges &changes) {
    const auto colon = entry.find(':');
    changes.changed_macros |= entry.substr(0, colon).ends_with("_macro");
    TableId id = 0;
    if (colon == std::string_view::npos ||
        std::from_chars(entry.data() + colon + 1, entry.data() + entry.size(), id).ec != std::errc()) {
        return;
    }
    for (const auto &[kind, flag] : KINDS) {
        if (EqualsIgnoringCase(kind, entry.substr(0, colon))) {
            changes.tables[id].*flag = true;
        }
    }
}

} // namespace

CommitChanges ParseCommitChanges(std::string_view changes_made) {
    CommitChanges changes;
    bool quoted = false;
    size_t start = 0;
    for (size_t position = 0; position <= changes_made.size(); position++) {
        if (position == changes_made.size() || (changes_made[position] == ',' && !quoted)) {
            AddChange(changes_made.substr(start, position - start), changes);
            start = position + 1;
        } else if (changes_made[position] == '"') {
            quoted = !quoted;
        }
    }
    return changes;
}

} // namespace stoker
