#include "executor/host/precedence.hpp"

#include "common/sql_text.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/waiting.hpp"

#include <thread>

namespace stoker {

namespace {

using SteadyClock = std::chrono::steady_clock;

//! Claims lapse, graces end and users interrupt without a signal.
constexpr std::chrono::milliseconds RECHECK_INTERVAL{20};

void FoldAll(std::vector<std::string> &names) {
    std::ranges::transform(names, names.begin(), FoldCase);
}

DatabaseUse Folded(DatabaseUse use) {
    FoldAll(use.reads);
    FoldAll(use.writes);
    return use;
}

bool Overlap(const std::vector<std::string> &left, const std::vector<std::string> &right) {
    return std::ranges::find_first_of(left, right) != left.end();
}

struct Forwarder {
    void operator()() { target.request_stop(); }

    std::stop_source target;
};

} // namespace

// The precedence's mutex guards what changes in these two.

struct Pass::State {
    State(DatabaseUse use, const std::stop_token &outer_stop, Seniority seniority)
        : use(std::move(use)), forwarding(outer_stop, Forwarder{stop}), seniority(seniority) {}

    [[nodiscard]] bool IsDue(SteadyClock::time_point now) const {
        return seniority.insists_from && *seniority.insists_from <= now;
    }

    void GiveWay(SteadyClock::time_point now, SteadyClock::duration first_grace) {
        if (!seniority.insists_from) {
            seniority = {now + first_grace, first_grace};
        }
    }

    //! Users get as long without it as it will next ask of them.
    void LoseGrace(SteadyClock::time_point now) {
        seniority.grace *= 2;
        seniority.insists_from = now + seniority.grace;
        insists_until.reset();
    }

    DatabaseUse use;
    //! Two commit-only passes take turns, unless one of them is undeclared.
    bool takes_turns = use.is_commit_only;
    const std::thread::id thread = std::this_thread::get_id();
    std::stop_source stop;
    const std::stop_callback<Forwarder> forwarding;
    //! The pass of whose work this is a step.
    std::shared_ptr<State> outer;
    Seniority seniority;
    bool has_entered = false;
    bool was_displaced = false;
    //! Set while claims let it go first.
    std::optional<SteadyClock::time_point> insists_until;
};

struct Claim::State {
    [[nodiscard]] bool HasLapsed(SteadyClock::time_point now) const { return lapses_at && *lapses_at <= now; }

    [[nodiscard]] bool Excludes(const DatabaseUse &use, SteadyClock::time_point now) const {
        return !HasLapsed(now) && (Overlap(terms.databases, use.writes) ||
                                   (terms.readers == Readers::EXCLUDED && Overlap(terms.databases, use.reads)));
    }

    [[nodiscard]] bool WillExclude(const DatabaseUse &use, SteadyClock::time_point now) const {
        return Excludes(use, now) || (terms.readers == Readers::EXCLUDED_LATER && Overlap(terms.databases, use.reads));
    }

    [[nodiscard]] bool KeepsOut(const Pass::State &pass, SteadyClock::time_point now) const {
        // While it waits for a pass to end, that pass's last writes must not wait for it.
        const bool ends_awaited_work =
            is_waiting && pass.use.is_commit_only && pass.outer && Excludes(pass.outer->use, now);
        return Excludes(pass.use, now) && !Defers(pass) && !ends_awaited_work;
    }

    //! Whether it waits for the pass, or for one of which that is a step.
    [[nodiscard]] bool Defers(const Pass::State &pass) const {
        return std::ranges::any_of(awaited, [&](const auto &other) { return other.get() == &pass; }) ||
               (pass.outer && Defers(*pass.outer));
    }

    ClaimTerms terms;
    bool is_waiting = true;
    std::optional<SteadyClock::time_point> lapses_at;
    //! The passes that go before it.
    std::vector<std::shared_ptr<Pass::State>> awaited;
};

Pass::Pass(std::shared_ptr<Precedence> precedence, std::shared_ptr<State> state)
    : precedence(std::move(precedence)), state(std::move(state)) {}

Pass::~Pass() {
    if (precedence) {
        const Lock lock(precedence->mutex);
        precedence->passes.remove(state);
        precedence->changed.notify_all();
    }
}

std::stop_token Pass::Token() const {
    return state->stop.get_token();
}

bool Pass::WasDisplaced() const {
    const Lock lock(precedence->mutex);
    return state->was_displaced;
}

Seniority Pass::Earned() const {
    const Lock lock(precedence->mutex);
    return state->seniority;
}

Claim::Claim(std::shared_ptr<Precedence> precedence, std::shared_ptr<State> state)
    : precedence(std::move(precedence)), state(std::move(state)) {}

Claim::~Claim() {
    if (precedence) {
        const Lock lock(precedence->mutex);
        precedence->claims.remove(state);
        precedence->changed.notify_all();
    }
}

void Claim::ExcludeReaders(const std::function<void()> &check_stop) {
    Lock lock(precedence->mutex);
    state->terms.readers = Readers::EXCLUDED;
    state->is_waiting = true;
    lock.unlock();
    precedence->AwaitWay(*state, check_stop);
}

void Claim::HastenLapses() {
    const Lock lock(precedence->mutex);
    for (const auto &other : precedence->claims) {
        if (other->lapses_at && Overlap(other->terms.databases, state->terms.databases)) {
            other->lapses_at = SteadyClock::now();
        }
    }
}

std::shared_ptr<Precedence> Precedence::Of(duckdb::DatabaseInstance &database) {
    return InstanceState<Precedence>(database);
}

std::shared_ptr<Pass::State> Precedence::PassWith(const std::stop_token &token) const {
    const auto found = std::ranges::find(passes, token, [](const auto &pass) { return pass->stop.get_token(); });
    return found == passes.end() ? nullptr : *found;
}

Pass Precedence::Enter(DatabaseUse use, const std::stop_token &stop, Seniority seniority) {
    const auto state = std::make_shared<Pass::State>(Folded(std::move(use)), stop, seniority);
    Pass pass(shared_from_this(), state);
    Lock lock(mutex);
    state->outer = PassWith(stop);
    passes.push_back(state);
    lock.unlock();
    Admit(*state, [&] { ThrowIfStopped(stop); });
    return pass;
}

std::optional<Pass> Precedence::TryEnter(DatabaseUse use) {
    const auto state = std::make_shared<Pass::State>(Folded(std::move(use)), std::stop_token(), Seniority{});
    const Lock lock(mutex);
    if (!MayEnter(*state, SteadyClock::now())) {
        return std::nullopt;
    }
    state->has_entered = true;
    passes.push_back(state);
    return Pass(shared_from_this(), state);
}

std::optional<Pass> Precedence::EnterUndeclared(const std::string &database, const std::stop_token &stop,
                                                const std::function<void()> &on_wait) {
    const auto state =
        std::make_shared<Pass::State>(Folded({.writes = {database}, .is_commit_only = true}), stop, Seniority{});
    state->takes_turns = false;
    Pass pass(shared_from_this(), state);
    {
        const Lock lock(mutex);
        const auto is_of_thread = [&](const auto &other) {
            return other->thread == state->thread && other->has_entered;
        };
        const auto newest = std::ranges::find_if(passes.rbegin(), passes.rend(), is_of_thread);
        const auto of_token = PassWith(stop);
        for (auto outer = of_token; outer; outer = outer->outer) {
            if (Overlap(outer->use.writes, state->use.writes)) {
                return std::nullopt;
            }
        }
        state->outer = newest == passes.rend() ? of_token : *newest;
        passes.push_back(state);
    }
    Admit(*state, on_wait);
    return pass;
}

void Precedence::Admit(Pass::State &pass, const std::function<void()> &on_wait) {
    Lock lock(mutex);
    while (!MayEnter(pass, SteadyClock::now())) {
        pass.GiveWay(SteadyClock::now(), timing.first_grace);
        changed.wait_for(lock, RECHECK_INTERVAL);
        lock.unlock();
        on_wait();
        lock.lock();
    }
    pass.has_entered = true;
    if (const auto now = SteadyClock::now(); pass.IsDue(now)) {
        pass.insists_until = now + pass.seniority.grace;
    }
}

bool Precedence::MayEnter(const Pass::State &pass, Time now) const {
    const auto keeps_out = [&](const auto &claim) { return claim->KeepsOut(pass, now); };
    const auto is_rival = [&](const auto &other) {
        const bool is_alike = (pass.takes_turns && other->takes_turns) || (pass.use.is_upkeep && other->use.is_upkeep);
        return other->has_entered && is_alike && other != pass.outer && Overlap(other->use.writes, pass.use.writes);
    };
    return std::ranges::none_of(claims, keeps_out) && std::ranges::none_of(passes, is_rival);
}

void Precedence::RunGivingWay(const DatabaseUse &use, const std::stop_token &stop,
                              const std::function<void(const std::stop_token &)> &work) {
    for (Seniority seniority;;) {
        const auto pass = Enter(use, stop, seniority);
        try {
            work(pass.Token());
            return;
        } catch (const std::exception &) {
            if (!pass.WasDisplaced() || stop.stop_requested()) {
                throw;
            }
            seniority = pass.Earned();
        }
    }
}

void Precedence::NoteRead(const std::stop_token &token, const std::string &database) {
    const Lock lock(mutex);
    if (const auto pass = PassWith(token); pass && !Overlap(pass->use.reads, {FoldCase(database)})) {
        pass->use.reads.push_back(FoldCase(database));
    }
}

void Precedence::Displace(const std::stop_token &token) {
    Lock lock(mutex);
    if (const auto pass = PassWith(token); pass && !pass->use.is_commit_only) {
        pass->was_displaced = true;
        pass->GiveWay(SteadyClock::now(), timing.first_grace);
        lock.unlock();
        pass->stop.request_stop();
    }
}

void Precedence::SetLapse(const void *session, std::optional<Time> time) {
    const Lock lock(mutex);
    for (const auto &claim : claims) {
        if (claim->terms.session == session && claim->terms.may_lapse && !claim->HasLapsed(SteadyClock::now())) {
            claim->lapses_at = time;
        }
    }
}

std::optional<std::string> Precedence::HeldAgainstWork(const void *session) const {
    const Lock lock(mutex);
    for (const auto &claim : claims) {
        const auto waits = [&](const auto &pass) {
            return !pass->has_entered && claim->KeepsOut(*pass, SteadyClock::now());
        };
        if (claim->terms.session == session && !claim->lapses_at && std::ranges::any_of(passes, waits)) {
            return claim->terms.reason;
        }
    }
    return std::nullopt;
}

std::optional<std::string> Precedence::Obstacle(DatabaseUse use) const {
    use = Folded(std::move(use));
    const Lock lock(mutex);
    for (const auto &claim : claims) {
        if (claim->Excludes(use, SteadyClock::now())) {
            return claim->terms.reason;
        }
    }
    return std::nullopt;
}

Claim Precedence::Stake(ClaimTerms terms, const std::function<void()> &check_stop) {
    FoldAll(terms.databases);
    const auto state = std::make_shared<Claim::State>(Claim::State{.terms = std::move(terms)});
    Claim claim(shared_from_this(), state);
    Lock lock(mutex);
    NoteInsisting(*state, SteadyClock::now());
    claims.push_back(state);
    lock.unlock();
    AwaitWay(*state, check_stop);
    return claim;
}

void Precedence::AwaitWay(Claim::State &claim, const std::function<void()> &check_stop) {
    Lock lock(mutex);
    auto give_up_at = SteadyClock::now() + timing.patience;
    while (true) {
        const auto now = SteadyClock::now();
        std::vector<std::stop_source> displaced;
        if (ClearWay(claim, now, displaced) || (displaced.empty() && now >= give_up_at)) {
            claim.awaited.clear();
            claim.is_waiting = false;
            return;
        }
        if (!displaced.empty() ||
            std::ranges::any_of(claim.awaited, [](const auto &pass) { return pass->insists_until.has_value(); })) {
            give_up_at = now + timing.patience;
        }
        if (displaced.empty()) {
            changed.wait_for(lock, RECHECK_INTERVAL);
        }
        // A stop runs its callbacks, which may take any lock.
        lock.unlock();
        std::ranges::for_each(displaced, &std::stop_source::request_stop);
        check_stop();
        lock.lock();
    }
}

void Precedence::NoteInsisting(Claim::State &claim, Time now) {
    for (const auto &pass : passes) {
        if (!claim.WillExclude(pass->use, now) || pass->was_displaced) {
            continue;
        }
        const auto is_own_obstacle = [&](const auto &other) {
            return other->terms.session == claim.terms.session && other->Excludes(pass->use, now);
        };
        if (pass->has_entered ? pass->use.is_commit_only || pass->insists_until
                              : pass->IsDue(now) && std::ranges::none_of(claims, is_own_obstacle)) {
            claim.awaited.push_back(pass);
            if (!pass->has_entered && !pass->insists_until) {
                pass->insists_until = now + pass->seniority.grace;
            }
        }
    }
}

bool Precedence::ClearWay(Claim::State &claim, Time now, std::vector<std::stop_source> &displaced) {
    std::erase_if(claim.awaited, [&](const auto &pass) {
        if (pass->insists_until && *pass->insists_until <= now) {
            pass->LoseGrace(now);
        }
        const bool goes_first = pass->insists_until || (pass->has_entered && pass->use.is_commit_only);
        return !goes_first || pass->was_displaced;
    });
    bool is_clear = true;
    for (const auto &pass : passes) {
        const bool is_deferred_to = claim.Defers(*pass);
        if (!is_deferred_to && !(pass->has_entered && claim.Excludes(pass->use, now))) {
            continue;
        }
        is_clear = false;
        if (!is_deferred_to && !pass->use.is_commit_only && !std::exchange(pass->was_displaced, true)) {
            pass->GiveWay(now, timing.first_grace);
            displaced.push_back(pass->stop);
        }
    }
    return is_clear;
}

} // namespace stoker
