#pragma once

#include "executor/source/lake_state.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace stoker {

class Connections;
struct CatalogChange;
struct CatalogSnapshot;
struct Settings;
struct StoreSurroundings;

//! An attached lake that cannot be read just now. It may never have had a LakeState.
struct LakeFailure {
    std::string alias;
    std::string error;
};

//! Publishes the newest state of every attached lake. Thread-safe.
//!
//! It reads when asked to Sync and, only while someone is subscribed, at each poll interval and Wake.
//! Each lake is read on a thread of its own, so one that hangs holds up no other.
class LakeFeed {
public:
    //! Destroying it never waits, so a call that has begun may still be running. None runs after Stop.
    using Subscription = std::shared_ptr<void>;

    //! `on_records_due` says that DueRecords has something to give. It must be quick, and call nothing here.
    LakeFeed(Connections &connections, const Settings &settings, const StoreSurroundings &store,
             std::function<void()> on_records_due);
    ~LakeFeed();

    //! A lake's id depends on the store (catalog/lake_identity.hpp), so call this before any service reconciles.
    void Reconcile(const CatalogSnapshot &before, const CatalogSnapshot &after);
    //! What the store has yet to record about the attached lakes.
    [[nodiscard]] std::vector<CatalogChange> DueRecords();

    //! What has been read so far. These never wait.
    [[nodiscard]] LakeStates States() const;
    [[nodiscard]] std::shared_ptr<const LakeState> Find(const std::string &lake_id) const;
    [[nodiscard]] std::vector<LakeFailure> Failures() const;

    //! Waits until the states cover every commit, ATTACH and DETACH made before the call, and returns them.
    //! A lake that fails, or does not answer for some seconds, has its `error` set instead.
    //! Returns early, with what there is, if `stop` is requested or the feed is stopped.
    LakeStates Sync(const std::stop_token &stop);
    //! The same, without waiting for other lakes. Null if it is not attached, or has never been read.
    std::shared_ptr<const LakeState> Sync(const std::string &lake_id, const std::stop_token &stop);

    //! Whether the lake that is attached here has made this commit, which another process saw. If not, that process
    //! has a copy, or the lake was restored. Nothing if it cannot be told: the commit has expired, or the lake cannot
    //! be read. It Syncs unless the commit is already known.
    std::optional<bool> Contains(const std::string &lake_id, const LakePosition &position, const std::stop_token &stop);

    //! Says that this process may have committed to a lake. Never waits.
    void Wake();

    //! `on_change` is called after each change to States(), one call at a time, and before the Sync that caused it
    //! returns. It must be quick, and must not Sync. It is not called for the present states.
    [[nodiscard]] Subscription Subscribe(std::function<void()> on_change);

    //! Nothing if no lake is attached under that name. These two see ATTACH and DETACH at once, and need no Sync.
    //! They cost a few small queries for each new attachment; LakeIdOf throws SqlError if those fail.
    [[nodiscard]] std::optional<std::string> LakeIdOf(std::string_view alias);
    [[nodiscard]] std::optional<std::string> AliasOf(const std::string &lake_id);

    //! Waits, briefly, for reads of detached lakes to end. Until they do, a DuckDB catalog's file cannot be attached.
    void AwaitDetached();

    //! Ends its threads and closes their connections, for good.
    void Stop();

private:
    class Implementation;
    std::unique_ptr<Implementation> implementation;
};

} // namespace stoker
