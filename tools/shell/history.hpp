#pragma once

#include <memory>
#include <string>

struct history;

namespace stoker::shell {

//! What was entered, in this shell and earlier ones. It is kept in $STOKER_HISTORY, or else ~/.stoker_history.
class CommandHistory {
public:
    CommandHistory();

    //! Saves the entry at once, unless it may hold a credential. A file that cannot be written is passed over.
    void Add(const std::string &entry);

    //! For the line editor.
    [[nodiscard]] struct history *Native() const { return entries.get(); }

private:
    using Entries = std::unique_ptr<struct history, void (*)(struct history *)>;

    [[nodiscard]] Entries Load() const;

    std::string path;
    Entries entries;
};

} // namespace stoker::shell
