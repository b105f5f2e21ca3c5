#pragma once

#include "common/mutex.hpp"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace duckdb {
class DatabaseInstance;
}

// The user goes first. Background work enters with a Pass that names the databases it uses. A user's statement that
// such work could fail takes a Claim, which stops those passes, waits for them to end and keeps new ones out.
// All of this waits in real time, for other threads.
namespace stoker {

class Precedence;

//! Attached databases, by alias and in any letter case.
struct DatabaseUse {
    std::vector<std::string> reads;
    std::vector<std::string> writes;
    //! For a short write, such as a swap of rows that were computed before. It is never displaced: a claim waits for
    //! it. Two of these never write one database together.
    bool is_commit_only = false;
    //! For compacting or flushing lakes. Two of these never write one database together, since they would conflict.
    bool is_upkeep = false;
};

//! Stands among the databases for the compaction and flushing of a lake. A claim on it keeps out no other work.
inline std::string UpkeepOf(const std::string &lake) {
    return lake + '\0' + "upkeep";
}

//! What a job has earned by giving way. The default is that of a job which has not.
struct Seniority {
    //! From then on it insists: a claim lets it run for `grace` before displacing it.
    std::optional<std::chrono::steady_clock::time_point> insists_from;
    //! It doubles whenever it proves too short, so any job ends at last.
    std::chrono::steady_clock::duration grace{};
};

//! Leave to use some databases. It must outlive the work's transaction.
class [[nodiscard]] Pass {
public:
    Pass(Pass &&) noexcept = default;
    ~Pass();

    //! Requested when it is displaced, and when the token that it entered with is. Open connections with this one.
    [[nodiscard]] std::stop_token Token() const;
    //! If so, whatever error the work met is no failure: it should try again.
    [[nodiscard]] bool WasDisplaced() const;
    //! For that next try.
    [[nodiscard]] Seniority Earned() const;

private:
    friend class Claim;
    friend class Precedence;
    struct State;
    Pass(std::shared_ptr<Precedence> precedence, std::shared_ptr<State> state);

    std::shared_ptr<Precedence> precedence;
    std::shared_ptr<State> state;
};

//! What a claim means for passes that only read.
enum class Readers {
    ALLOWED,
    //! Allowed until Claim::ExcludeReaders. One that insists must go before the claim, since it cannot go after.
    EXCLUDED_LATER,
    EXCLUDED,
};

//! What a user's statement or transaction needs.
struct ClaimTerms {
    std::vector<std::string> databases;
    Readers readers = Readers::EXCLUDED;
    //! The claiming session. It never waits for a pass that one of its own claims keeps out.
    const void *session = nullptr;
    //! As in "a user's checkpoint".
    std::string reason;
    //! Whether SetLapse applies to it.
    bool may_lapse = false;
};

class [[nodiscard]] Claim {
public:
    Claim(Claim &&) noexcept = default;
    ~Claim();

    //! Returns when no reader is in the way. `check_stop` ends the wait by throwing.
    void ExcludeReaders(const std::function<void()> &check_stop);
    //! Other claims on its databases that are set to lapse do so now.
    void HastenLapses();

private:
    friend class Precedence;
    struct State;
    Claim(std::shared_ptr<Precedence> precedence, std::shared_ptr<State> state);

    std::shared_ptr<Precedence> precedence;
    std::shared_ptr<State> state;
};

//! Knows which background work uses which database. Thread-safe. Claims never wait for each other.
class Precedence : public std::enable_shared_from_this<Precedence> {
public:
    struct Timing {
        //! How long a job gives way before it first insists, and its first grace.
        std::chrono::steady_clock::duration first_grace = std::chrono::seconds(1);
        //! A claim goes ahead without a pass that takes this long to end, as one does whose server has frozen.
        std::chrono::steady_clock::duration patience = std::chrono::seconds(30);
    };

    static std::shared_ptr<Precedence> Of(duckdb::DatabaseInstance &database);
    Precedence() = default;
    explicit Precedence(Timing timing) : timing(timing) {}

    //! Waits while a claim keeps it out, and throws DuckDB's interrupt if it is stopped.
    //! Given another pass's token, the new one is a step of that pass's work and shares its standing.
    Pass Enter(DatabaseUse use, const std::stop_token &stop, Seniority seniority = {});
    //! Gives nothing where Enter would wait.
    std::optional<Pass> TryEnter(DatabaseUse use);
    //! Runs `work` under a pass, and again each time that it throws because it was displaced.
    void RunGivingWay(const DatabaseUse &use, const std::stop_token &stop,
                      const std::function<void(const std::stop_token &)> &work);
    //! For a write that no pass declared. It is never displaced, and is a step of the token's pass or of this thread's.
    //! Gives nothing if that pass writes the database already. `on_wait` is called while it is kept out, and may throw.
    std::optional<Pass> EnterUndeclared(const std::string &database, const std::stop_token &stop,
                                        const std::function<void()> &on_wait);
    //! For a pass that turns out to read more than it declared. Both do nothing if the token is no pass's.
    void NoteRead(const std::stop_token &token, const std::string &database);
    void Displace(const std::stop_token &token);
    //! What would keep that use out now, as in "a user's checkpoint of lake", or nothing.
    [[nodiscard]] std::optional<std::string> Obstacle(DatabaseUse use) const;

    //! Returns when no pass is in the way. `check_stop` ends the wait by throwing.
    Claim Stake(ClaimTerms terms, const std::function<void()> &check_stop);
    //! The session's claims that may lapse, and have not, keep nothing out after that time. Nothing means never.
    void SetLapse(const void *session, std::optional<std::chrono::steady_clock::time_point> time);
    //! The reason of a claim of the session that some work is waiting for, or nothing.
    [[nodiscard]] std::optional<std::string> HeldAgainstWork(const void *session) const;

private:
    friend class Pass;
    friend class Claim;
    using Time = std::chrono::steady_clock::time_point;

    [[nodiscard]] std::shared_ptr<Pass::State> PassWith(const std::stop_token &token) const STOKER_REQUIRES(mutex);
    void Admit(Pass::State &pass, const std::function<void()> &on_wait);
    void AwaitWay(Claim::State &claim, const std::function<void()> &check_stop);
    [[nodiscard]] bool MayEnter(const Pass::State &pass, Time now) const STOKER_REQUIRES(mutex);
    void NoteInsisting(Claim::State &claim, Time now) STOKER_REQUIRES(mutex);
    //! Adds the passes that must now stop to `displaced`. True if none is left to wait for.
    bool ClearWay(Claim::State &claim, Time now, std::vector<std::stop_source> &displaced) STOKER_REQUIRES(mutex);

    const Timing timing{};
    mutable Mutex mutex;
    std::condition_variable_any changed;
    //! Those that wait too, in the order that they came.
    std::list<std::shared_ptr<Pass::State>> passes STOKER_GUARDED_BY(mutex);
    std::list<std::shared_ptr<Claim::State>> claims STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
