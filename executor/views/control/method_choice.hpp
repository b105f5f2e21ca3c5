#pragma once

#include "common/json.hpp"
#include "common/time.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace stoker {

//! Each is a sum over the view's sources.
struct ChangeSize {
    int64_t source_rows = 0;
    //! Inserted, updated or deleted.
    int64_t changed_rows = 0;
    //! In the row groups that hold those. It is 0 until the files have been compared.
    int64_t touched_rows = 0;
};
BOOST_DESCRIBE_STRUCT(ChangeSize, (), (source_rows, changed_rows, touched_rows))

struct RefreshCost {
    ChangeSize size;
    Duration time{0};
};
BOOST_DESCRIBE_STRUCT(RefreshCost, (), (size, time))

//! What a view's refreshes have cost, from which AUTO chooses its method.
struct RefreshCosts {
    //! A refresh that also built hidden state counts only until a plain one has been timed.
    void NoteFull(const RefreshCost &cost, bool built_state);
    void NoteIncremental(const RefreshCost &cost);
    //! An incremental refresh that failed is remembered as one that cost more than any full one.
    void NoteFailure(const ChangeSize &size);

    //! Whether the view is so cheap that nothing need be planned or kept for it.
    [[nodiscard]] bool IsTrivial(int64_t source_rows) const;
    //! Why a full refresh would cost less for such a change, if it would.
    [[nodiscard]] std::optional<std::string> WhyFullIsCheaper(const ChangeSize &size) const;

    std::optional<RefreshCost> full;
    //! The latest few.
    std::vector<RefreshCost> incremental;
    int64_t fulls_in_a_row = 0;
};
BOOST_DESCRIBE_STRUCT(RefreshCosts, (), (full, incremental, fulls_in_a_row))

} // namespace stoker
