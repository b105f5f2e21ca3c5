#pragma once

#include "common/time.hpp"

#include <string>
#include <string_view>

namespace stoker {

//! A daily window on a time zone's wall clock. It runs past midnight if it ends before it starts.
struct PeakHours {
    struct Phase {
        bool is_peak = false;
        //! Nothing changes before this.
        TimePoint until;
    };

    //! Reads `09:00-18:00 Europe/Berlin`. Without a zone it means UTC. Throws an SqlError that has no position.
    static PeakHours Parse(std::string_view text);
    [[nodiscard]] std::string ToString() const;

    //! It is peak whenever the wall clock shows a time in the window, so a repeated hour counts twice.
    //! A zone that this machine does not know is taken as UTC.
    [[nodiscard]] Phase PhaseAt(TimePoint time) const;

    bool operator==(const PeakHours &) const = default;

    std::chrono::minutes start{0};
    std::chrono::minutes end{0};
    std::string zone = "UTC";
};

} // namespace stoker
