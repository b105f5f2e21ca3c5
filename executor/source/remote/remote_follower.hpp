#pragma once

#include "catalog/names/names_cache.hpp"
#include "common/mutex.hpp"
#include "executor/source/remote/formats.hpp"
#include "executor/source/remote/remote_table.hpp"

#include <condition_variable>
#include <set>
#include <thread>

namespace stoker {

class Connections;
struct Settings;

//! Gives a connection the settings of whoever wants a table. It may be null.
using Patron = std::function<void(BackgroundConnection &)>;

struct WantedTable {
    TableRef table;
    bool wants_files = false;
    Patron patron;
    //! Whether this poll passes on what AnnounceAgain has left. A refresh's own does not, or it would never rest.
    bool is_turn = false;
};

//! What is followed in one database.
struct Interest {
    //! By key.
    std::map<std::string, WantedTable> tables;
    //! Whether a pattern may match tables that are yet to be made.
    bool wants_names = false;
};

//! Keeps the state of one attached Iceberg catalog, Delta table, or all globs. Thread-safe.
//! Whoever asks for a poll makes it. A thread of its own makes those that are due, so that one database which hangs
//! holds up no other.
class RemoteFollower {
public:
    struct Setup {
        Connections &connections;
        const Settings &settings;
        const RemoteFormat &format;
        //! Without a schema or a name.
        TableRef database;
        uint64_t epoch;
        std::function<Interest(const LakeState &)> find_interest;
        //! Called with no lock held.
        std::function<void()> on_change;
    };

    explicit RemoteFollower(Setup setup);
    ~RemoteFollower();

    [[nodiscard]] std::shared_ptr<const LakeState> State() const;
    [[nodiscard]] std::optional<RemoteTable> Find(const TableRef &table) const;
    //! Why the table's last poll failed, or empty.
    [[nodiscard]] std::string ErrorOf(const TableRef &table) const;

    //! Each returns once a reading that began after the call has ended. It records a failure, and throws only on a
    //! stop.
    void ListNames(const std::stop_token &stop);
    void Poll(const WantedTable &wanted, const std::stop_token &stop);

    //! Has its thread look at what is followed.
    void Review();
    //! This process has written, created or dropped the table.
    void NoteCommit(const TableRef &table, std::optional<bool> exists);
    void AnnounceAgain(const TableRef &table);

    //! Interrupts its work for good, without waiting.
    void Retire() { retired.request_stop(); }
    [[nodiscard]] bool HasEnded() const { return !is_running; }
    void Join();

    const Setup setup;

private:
    using SteadyClock = std::chrono::steady_clock;

    //! When to look again, which is less often the longer that nothing has changed or worked.
    struct Pace {
        void Note(bool has_changed, bool has_failed);
        [[nodiscard]] SteadyClock::time_point Due(Duration interval) const;

        SteadyClock::time_point last_began;
        SteadyClock::time_point last_ended;
        int64_t quiet_polls = 0;
        int64_t failures = 0;
    };

    struct Tracked {
        //! Held through a poll, and taken before the follower's mutex. It guards the probe.
        std::timed_mutex turn;
        std::unique_ptr<TableProbe> probe;

        RemoteTable known;
        Pace pace;
        //! The token of the version whose files the state has.
        std::optional<uint64_t> listed_token;
        bool is_announcement_owed = false;
    };

    struct Reading {
        TimePoint began;
        TableHead head;
        std::optional<std::vector<LakeFile>> files;
        std::string error;
        bool announces_again = false;
    };

    Reading Read(const WantedTable &wanted, TableProbe &probe, std::optional<uint64_t> listed_token,
                 const std::stop_token &stop);
    //! True if the state has changed.
    bool Record(const TableRef &table, Tracked &tracked, Reading reading) STOKER_REQUIRES(mutex);
    void SetName(const TableRef &table, bool exists) STOKER_REQUIRES(mutex);
    LakeState NextState() const STOKER_REQUIRES(mutex);
    void Restate(LakeState next) STOKER_REQUIRES(mutex);
    //! Gives when the next is due, if any will be.
    std::optional<SteadyClock::time_point> PollWhatIsDue();
    //! For a table that nothing follows any more: drops its failure from the status, and frees its probe's files.
    void LetGo(TableId id, Tracked &tracked) STOKER_REQUIRES(mutex);
    void Run();

    std::stop_source retired;
    NamesCache names;
    std::timed_mutex listing_turn;
    std::atomic<bool> is_running = false;

    mutable Mutex mutex;
    std::condition_variable_any woken;
    bool is_woken STOKER_GUARDED_BY(mutex) = false;
    std::shared_ptr<const LakeState> state STOKER_GUARDED_BY(mutex);
    //! Never erased, so a poll can keep a reference.
    std::map<TableId, Tracked> tables STOKER_GUARDED_BY(mutex);
    std::set<TableId> failing STOKER_GUARDED_BY(mutex);
    int64_t names_version STOKER_GUARDED_BY(mutex) = 0;
    Pace listing_pace STOKER_GUARDED_BY(mutex);
    std::string listing_error STOKER_GUARDED_BY(mutex);
    FileId last_file_id STOKER_GUARDED_BY(mutex) = 0;
    std::thread thread STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
