#include "executor/host/compat/lake_statement.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace stoker {

namespace {

bool Skip(std::string_view &text, std::string_view prefix) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    const bool is_there = text.starts_with(prefix);
    text.remove_prefix(is_there ? prefix.size() : 0);
    return is_there;
}

//! Takes a name like `"database"."schema".table`, and gives its last part. Empty for one that has no schema.
std::string_view TakeTable(std::string_view &text) {
    bool is_quoted = false;
    size_t end = 0;
    size_t last_part = 0;
    for (; end < text.size() && (is_quoted || std::string_view(" \t\r\n;").find(text[end]) == std::string_view::npos);
         end++) {
        is_quoted ^= text[end] == '"';
        last_part = !is_quoted && text[end] == '.' ? end + 1 : last_part;
    }
    const auto name = last_part > 0 ? text.substr(last_part, end - last_part) : std::string_view();
    text.remove_prefix(end);
    return name;
}

} // namespace

LakeStatement::LakeStatement(std::string_view text, const LakeMetadata &metadata) {
    const bool is_whole_batch = metadata.kind == MetadataKind::POSTGRES &&
                                Skip(text, fmt::format("CALL postgres_execute({}, '", QuoteString(metadata.database)));
    if (Skip(text, "INSERT INTO ")) {
        const auto table = TakeTable(text);
        if (table == "ducklake_snapshot" && Skip(text, "VALUES (")) {
            std::from_chars(text.data(), text.data() + text.size(), begins_batch.emplace());
            ends_batch = is_whole_batch;
        }
        ends_batch |= table == "ducklake_snapshot_changes";
        is_maintenance_write = table == "ducklake_metadata" || table == "ducklake_files_scheduled_for_deletion";
    } else if (Skip(text, "DELETE FROM ")) {
        const auto table = TakeTable(text);
        is_maintenance_write = !table.empty();
        clears_inlined_deletes = table.starts_with("ducklake_inlined_delete_") && text.empty();
        expires_snapshots = table == "ducklake_snapshot";
    } else if (Skip(text, "UPDATE ") || Skip(text, "DROP TABLE IF EXISTS ")) {
        is_maintenance_write = !TakeTable(text).empty();
    } else if (Skip(text, "SELECT data.data_file_id, data.record_count, data.file_size_bytes,") &&
               Skip(text, "stats.column_id,")) {
        text.remove_prefix(std::min(text.rfind("WHERE"), text.size()));
        if (Skip(text, "WHERE data.table_id = ")) {
            std::from_chars(text.data(), text.data() + text.size(), recounts_table.emplace());
        }
    }
}

} // namespace stoker
