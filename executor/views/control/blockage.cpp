#include "executor/views/control/blockage.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stoker {
namespace {

//! What keeps a parent from ever catching up by itself, or nothing.
std::string WhyStuck(const TrackedView &parent) {
    const auto activity = parent.report.activity;
    const bool is_trying = parent.is_ours ? parent.attempt.has_value()
                                          : activity == ViewActivity::RUNNING || activity == ViewActivity::QUEUED;
    if (is_trying) {
        return {};
    }
    if (!parent.report.exception.empty()) {
        return "is failing";
    }
    if (parent.definition->switch_state != ViewSwitch::STARTED) {
        return "is stopped";
    }
    const bool is_cut_off = parent.report.is_stuck || activity == ViewActivity::WAITING_FOR_DATABASE;
    return is_cut_off ? "cannot refresh" : "";
}

} // namespace

std::optional<Blockage> FindDatabaseBlockage(const DatabaseStates &databases, const TableRef &table, bool to_write) {
    const auto blockage = [&](std::string_view trouble) {
        return Blockage{ViewActivity::WAITING_FOR_DATABASE,
                        fmt::format("database {} {}", QuoteNameIfNeeded(table.database), trouble), true};
    };
    const auto found = databases.find(table.database_id);
    if (found == databases.end()) {
        const auto heir = std::ranges::find_if(
            databases, [&](const auto &other) { return EqualsIgnoringCase(other.second.alias, table.database); });
        return blockage(heir == databases.end()         ? "is not attached"
                        : LakeIdIn(heir->first).empty() ? "is not attached: another database has that alias now"
                                                        : "is not attached: another lake has that alias now");
    }
    if (!found->second.error.empty()) {
        return blockage("cannot be read: " + found->second.error);
    }
    return to_write && found->second.read_only ? std::optional(blockage("is attached read-only")) : std::nullopt;
}

std::optional<Blockage> FindDatabaseBlockage(const DatabaseStates &databases, const ViewDefinition &view) {
    auto blockage = FindDatabaseBlockage(databases, view.Storage(), true);
    if (!blockage && view.target) {
        blockage = FindDatabaseBlockage(databases, view.table, view.phase != ViewPhase::READY);
    }
    if (view.phase == ViewPhase::READY || view.phase == ViewPhase::CREATING) {
        for (auto source = view.sources.begin(); !blockage && source != view.sources.end(); ++source) {
            blockage = FindDatabaseBlockage(databases, *source, false);
        }
    }
    return blockage;
}

Blockage BlockageByParent(const TrackedView &parent) {
    const auto trouble = WhyStuck(parent);
    return {ViewActivity::WAITING_FOR_DEPENDENCIES,
            fmt::format("{} {}", parent.definition->table.Display(), trouble.empty() ? "must refresh first" : trouble),
            !trouble.empty()};
}

} // namespace stoker
