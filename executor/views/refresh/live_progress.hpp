#pragma once

#include "common/mutex.hpp"

#include <algorithm>
#include <functional>
#include <string>

namespace stoker {

//! Lets other threads ask how far a refresh has come.
class LiveProgress {
public:
    void Follow(std::function<double()> new_source) {
        const Lock lock(mutex);
        source = std::move(new_source);
    }

    //! From 0 to 1.
    [[nodiscard]] double Fraction() const {
        const Lock lock(mutex);
        return source ? std::clamp(source(), 0.0, 1.0) : 0;
    }

    void NoteSetback(std::string reason) {
        const Lock lock(mutex);
        setback = std::move(reason);
    }

    //! Why it has had to start again, or empty.
    [[nodiscard]] std::string Setback() const {
        const Lock lock(mutex);
        return setback;
    }

private:
    mutable Mutex mutex;
    std::function<double()> source STOKER_GUARDED_BY(mutex);
    std::string setback STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
