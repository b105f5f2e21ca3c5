#include "executor/views/control/method_choice.hpp"

#include <algorithm>

namespace stoker {
namespace {

using namespace std::chrono_literals;

//! Below this, reading every row costs less than the extra statements of an incremental refresh.
constexpr int64_t MAX_TRIVIAL_ROWS = 50'000;
constexpr Duration MAX_TRIVIAL_TIME = 3s;
//! A changed row is grouped and looked up several times, where a full refresh passes it once.
constexpr int64_t COST_OF_A_CHANGED_ROW = 8;
constexpr int64_t MIN_ROWS_WORTH_SKIPPING = 1'000'000;
//! A changed row group is decoded on one thread, and a table of state is then searched all over.
constexpr auto TIME_PER_TOUCHED_ROW = 200ns;
constexpr size_t KEPT_COSTS = 4;
//! One slow refresh may have met a busy machine.
constexpr int LOSSES_TO_GIVE_UP = 2;
constexpr int64_t FULLS_BEFORE_ANOTHER_TRY = 64;
constexpr Duration FAILED = Duration::max();

bool IsAtMostTwice(const ChangeSize &size, const ChangeSize &other) {
    return size.changed_rows <= 2 * other.changed_rows && size.touched_rows <= 2 * other.touched_rows;
}

} // namespace

void RefreshCosts::NoteFull(const RefreshCost &cost, bool built_state) {
    if (!built_state || !full) {
        full = cost;
    }
    if (++fulls_in_a_row % FULLS_BEFORE_ANOTHER_TRY == 0) {
        incremental.clear();
    }
}

void RefreshCosts::NoteIncremental(const RefreshCost &cost) {
    if (incremental.size() >= KEPT_COSTS) {
        incremental.erase(incremental.begin());
    }
    incremental.push_back(cost);
    fulls_in_a_row = 0;
}

void RefreshCosts::NoteFailure(const ChangeSize &size) {
    NoteIncremental({size, FAILED});
}

bool RefreshCosts::IsTrivial(int64_t source_rows) const {
    return source_rows < MAX_TRIVIAL_ROWS && (!full || full->time <= MAX_TRIVIAL_TIME);
}

std::optional<std::string> RefreshCosts::WhyFullIsCheaper(const ChangeSize &size) const {
    if (size.changed_rows > size.source_rows / COST_OF_A_CHANGED_ROW) {
        return "a large part of its sources changed";
    }
    if (!full) {
        return std::nullopt;
    }
    const auto growth = static_cast<double>(size.source_rows + 1) / static_cast<double>(full->size.source_rows + 1);
    const auto full_time = full->time * std::max(growth, 1.0);
    if (size.touched_rows > std::max(size.source_rows / 2, MIN_ROWS_WORTH_SKIPPING) &&
        size.touched_rows * TIME_PER_TOUCHED_ROW > full_time) {
        return "the changed rows are scattered over its sources";
    }
    int losses = 0;
    for (const auto &past : incremental) {
        // In floating point, since FAILED would overflow a finer unit.
        const bool lost = std::chrono::duration<double>(past.time) > full_time;
        if (lost && IsAtMostTwice(past.size, size)) {
            losses++;
        } else if (!lost && IsAtMostTwice(size, past.size)) {
            losses = 0;
        }
    }
    if (losses >= LOSSES_TO_GIVE_UP) {
        return "incremental refreshes of such a change have cost more";
    }
    return std::nullopt;
}

} // namespace stoker
