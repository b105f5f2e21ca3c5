#pragma once

#include "common/json.hpp"
#include "common/time.hpp"
#include "executor/source/model/timeline.hpp"
#include "executor/source/model/version.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

struct Maintenance;

//! How far a parent had come.
struct ParentMark {
    int64_t run = 0;
    TimePoint served;
};

//! Hashes of all that decides a query's rows, apart from its tables.
struct QueryMeaning {
    bool operator==(const QueryMeaning &) const = default;

    //! Of the view's own query, column list and sort keys.
    uint64_t text = 0;
    //! Of the tables' names, and the text of the plain views, macros and types that it uses.
    uint64_t definitions = 0;
    //! Of its settings, the host's functions that it calls, and the columns that result.
    uint64_t environment = 0;
    //! The host can replace such a function without a statement, so nothing would tell us.
    bool calls_host_function = false;
};

//! What a view's rows stand for. It is written in the transaction that writes them.
struct RunState {
    static constexpr int FORMAT = 2;

    int64_t view_id = 0;
    //! Counts the refreshes that wrote. A writer that has a stale count cannot commit.
    int64_t run = 0;
    //! No slot up to this time is due. For AFTER it is the end of the last refresh.
    TimePoint served;
    //! The trigger that `served` was counted by.
    std::string trigger;

    std::optional<TimePoint> last_success_time;
    Duration last_success_duration{0};
    int64_t written_rows = 0;
    int64_t read_rows = 0;
    //! `incremental` or `full`, and why. Empty until a refresh has said.
    std::string method;
    std::string method_reason;
    //! Null for a view that has only ever been refreshed in full as a matter of course.
    std::shared_ptr<const Maintenance> maintenance;

    QueryMeaning meaning;
    //! By ReadKey.
    ReadSet reads;
    //! The view's own table as the refresh left it, so that a write by anyone else shows.
    std::optional<Version> written;
    //! The keys in `reads` of the parents that were behind, and whose rows it computed for itself.
    std::vector<std::string> stand_ins;
    //! By `run`, for each refresh that changed its rows, the time of the oldest commit that this brought in.
    //! It is kept only for a view that has children.
    Timeline arrivals;
    //! The run that each parent had reached, at least, when the last refresh began. By id.
    std::map<int64_t, int64_t> parent_runs;
    //! Of the views in DEPENDS ON, by id.
    std::map<int64_t, ParentMark> parents;
    //! The tokens of the requests that the last refresh served, so that a worker which takes over does not repeat them.
    std::vector<std::string> requests;
    UnknownFields unknown;
};

//! When the oldest commit was made that the parent's rows have gained since the child last read them.
std::optional<TimePoint> UnseenSince(const RunState &parent, const RunState &child);

struct TableRef;
//! A table's key in the read set of a view that is stored beside `storage`. It does not hold that database's id, which
//! a copy of the database or another store would not share.
std::string ReadKey(const TableRef &table, const TableRef &storage);

std::string EncodeRunState(const RunState &state);
//! Also reads format 1. Throws SqlError for a newer format.
RunState DecodeRunState(const std::string &text, const TableRef &storage);

} // namespace stoker
