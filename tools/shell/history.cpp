#include "tools/shell/history.hpp"

#include "tools/shell/credentials.hpp"

#include <cstdlib>
#include <histedit.h>

namespace stoker::shell {
namespace {

constexpr int MAX_ENTRIES = 2000;

std::string HistoryPath() {
    if (const char *chosen = std::getenv("STOKER_HISTORY")) {
        return chosen;
    }
    const char *home = std::getenv("HOME");
    return home ? std::string(home) + "/.stoker_history" : "";
}

} // namespace

CommandHistory::CommandHistory() : path(HistoryPath()), entries(Load()) {}

CommandHistory::Entries CommandHistory::Load() const {
    Entries loaded(history_init(), history_end);
    HistEvent event;
    history(loaded.get(), &event, H_SETSIZE, MAX_ENTRIES);
    history(loaded.get(), &event, H_SETUNIQUE, 1);
    history(loaded.get(), &event, H_LOAD, path.c_str());
    return loaded;
}

void CommandHistory::Add(const std::string &entry) {
    if (entry.find_first_not_of(" \t\n") == std::string::npos || MayHoldCredential(entry)) {
        return;
    }
    HistEvent event;
    history(entries.get(), &event, H_ENTER, entry.c_str());
    // Read again, to keep what other shells have saved meanwhile.
    const auto saved = Load();
    history(saved.get(), &event, H_ENTER, entry.c_str());
    history(saved.get(), &event, H_SAVE, path.c_str());
}

} // namespace stoker::shell
