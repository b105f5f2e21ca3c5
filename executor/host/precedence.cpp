#include "executor/host/precedence.hpp"

#include "common/sql_text.hpp"
#include "executor/host/instance_state.hpp"
#include "executor/host/waiting.hpp"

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

    const DatabaseUse use;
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
    [[nodiscard]] bool Excludes(const DatabaseUse &use, SteadyClock::time_point now) const {
        return (!lapses_at || now < *lapses_at) && (Overlap(terms.databases, use.writes) ||
                                                    (terms.excludes_readers && Overlap(terms.databases, use.reads)));
    }

    //! Whether it waits for the pass, or for one of which that is a step.
    [[nodiscard]] bool Defers(const Pass::State &pass) const {
        return std::ranges::any_of(awaited, [&](const auto &other) { return other.get() == &pass; }) ||
               (pass.outer && Defers(*pass.outer));
    }

    ClaimTerms terms;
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

void Claim::LapseAt(std::optional<SteadyClock::time_point> time) {
    const Lock lock(precedence->mutex);
    state->lapses_at = time;
    precedence->changed.notify_all();
}

std::shared_ptr<Precedence> Precedence::Of(duckdb::DatabaseInstance &database) {
    return InstanceState<Precedence>(database);
}

Pass Precedence::Enter(DatabaseUse use, const std::stop_token &stop, Seniority seniority) {
    const auto state = std::make_shared<Pass::State>(Folded(std::move(use)), stop, seniority);
    Pass pass(shared_from_this(), state);
    Lock lock(mutex);
    const auto outer = std::ranges::find(passes, stop, [](const auto &other) { return other->stop.get_token(); });
    state->outer = outer == passes.end() ? nullptr : *outer;
    passes.push_back(state);
    while (!MayEnter(*state, SteadyClock::now())) {
        ThrowIfStopped(stop);
        state->GiveWay(SteadyClock::now(), timing.first_grace);
        changed.wait_for(lock, RECHECK_INTERVAL);
    }
    state->has_entered = true;
    if (const auto now = SteadyClock::now(); state->IsDue(now)) {
        state->insists_until = now + state->seniority.grace;
    }
    return pass;
}

bool Precedence::MayEnter(const Pass::State &pass, Time now) const {
    const auto keeps_out = [&](const auto &claim) { return claim->Excludes(pass.use, now) && !claim->Defers(pass); };
    const auto is_rival = [&](const auto &other) {
        return other->has_entered && other->use.is_commit_only && other != pass.outer &&
               Overlap(other->use.writes, pass.use.writes);
    };
    return std::ranges::none_of(claims, keeps_out) &&
           !(pass.use.is_commit_only && std::ranges::any_of(passes, is_rival));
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

bool Precedence::LetsWrite(const std::stop_token &token, const std::string &database) const {
    const Lock lock(mutex);
    const auto found = std::ranges::find(passes, token, [](const auto &pass) { return pass->stop.get_token(); });
    for (const auto *pass = found == passes.end() ? nullptr : found->get(); pass; pass = pass->outer.get()) {
        if (Overlap(pass->use.writes, {FoldCase(database)})) {
            return true;
        }
    }
    return false;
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
    auto give_up_at = SteadyClock::now() + timing.patience;
    while (true) {
        const auto now = SteadyClock::now();
        std::vector<std::stop_source> displaced;
        if (ClearWay(*state, now, displaced) || (displaced.empty() && now >= give_up_at)) {
            state->awaited.clear();
            return claim;
        }
        if (!displaced.empty() ||
            std::ranges::any_of(state->awaited, [](const auto &pass) { return pass->insists_until.has_value(); })) {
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
        if (!claim.Excludes(pass->use, now) || pass->was_displaced) {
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
        if (!claim.Excludes(pass->use, now) || !(pass->has_entered || is_deferred_to)) {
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
