#pragma once

#include "common/json.hpp"
#include "executor/views/control/maintenance_state.hpp"
#include "executor/views/control/view_messages.hpp"

namespace stoker {

// Kept apart from the structs, since few files need them and they are slow to compile.

BOOST_DESCRIBE_STRUCT(Version, (),
                      (identity, columns, table_id, row_count, next_row_id, rows_written, newest_row, snapshot,
                       snapshot_time, token, files, file_count, layout, content, last_write, last_edit))
BOOST_DESCRIBE_STRUCT(ParentMark, (), (run, served))
BOOST_DESCRIBE_STRUCT(QueryMeaning, (), (text, definitions, environment, calls_host_function))

inline void MapJson(JsonFields &fields, RunState &state) {
    fields.Required("view_id", state.view_id);
    fields.Required("run", state.run);
    fields.Required("served", state.served);
    fields("trigger", state.trigger);
    fields("last_success_time", state.last_success_time);
    fields("last_success_duration_us", state.last_success_duration);
    fields("written_rows", state.written_rows);
    fields("read_rows", state.read_rows);
    fields("method", state.method);
    fields("method_reason", state.method_reason);
    fields("maintenance", state.maintenance);
    fields("meaning", state.meaning);
    fields("reads", state.reads);
    fields("written", state.written);
    fields("stand_ins", state.stand_ins);
    fields("arrivals", state.arrivals.marks);
    fields("parent_runs", state.parent_runs);
    fields("parents", state.parents);
    fields("requests", state.requests);
    fields.KeepUnknown(state.unknown);
}

BOOST_DESCRIBE_STRUCT(ViewReport, (),
                      (state, activity, waiting_for, exception, retry, skips, failures, last_refresh_time,
                       next_refresh_time, due_since, has_work, is_stuck, progress))
BOOST_DESCRIBE_STRUCT(ViewRequest, (), (token, kind, view_id, pool, catalog_version, force))
BOOST_DESCRIBE_STRUCT(ViewAnswer, (), (error, skipped, written_rows, duration_ms))

} // namespace stoker
