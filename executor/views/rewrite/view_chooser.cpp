#include "executor/views/rewrite/view_chooser.hpp"

#include "executor/host/errors.hpp"
#include "executor/host/session.hpp"
#include "executor/scheduler/clock.hpp"
#include "executor/source/databases.hpp"
#include "executor/views/rewrite/catching_up.hpp"
#include "executor/views/rewrite/matching.hpp"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/transaction/meta_transaction.hpp>
#include <fmt/ranges.h>

#include <numeric>

namespace stoker::rewrite {
namespace {

using namespace std::chrono_literals;

// For one statement. The views that it does not reach are outlined by the next ones.
constexpr size_t MAX_NEW_OUTLINES = 32;
constexpr size_t MAX_MATCHES = 32;
constexpr int MAX_VIEWS_OF_VIEWS = 8;

constexpr size_t MAX_SESSION_KINDS = 8;
constexpr Duration OUTLINE_LIFE = 10min;
//! For a view that did not bind, or that reads a plain view, which can be replaced.
constexpr Duration SHORT_OUTLINE_LIFE = 10s;
constexpr Duration REMOTE_FILE_TRUST = 1min;
constexpr size_t MAX_REMOTE_FILES_CHECKED = 4;

Key KeyOfSession(duckdb::ClientContext &context) {
    const auto session = ReadSession(context);
    return KeyOf(fmt::format("{} {}", session.time_zone, session.settings));
}

//! Runs it, and gives the reason if it fails.
std::string Refusal(const std::function<void()> &attempt) {
    try {
        attempt();
        return "";
    } catch (const std::exception &error) {
        if (IsInterrupt(error)) {
            throw;
        }
        return ErrorText(error);
    }
}

} // namespace

struct ViewChooser::Trial {
    std::shared_ptr<Candidate> candidate;
    std::optional<BoundView> view;
    std::shared_ptr<const Standing> standing;
    std::optional<std::vector<InputChange>> changes;
    std::string reason;
    bool is_used = false;
};

struct ViewChooser::Offer {
    //! The view that is read comes last, after those that it was computed from.
    std::vector<Trial *> trials;
    Relation rows;
    int64_t cost;
};

ViewChooser::ViewChooser(duckdb::ClientContext &context, const ViewServices &services, CandidateIndex &index,
                         const StateFinder &find_state, bool is_thorough)
    : context(context), services(services), index(index), find_state(find_state), is_thorough(is_thorough),
      now(services.clock.Uptime()), session(KeyOfSession(context)) {}

ViewChooser::~ViewChooser() = default;

ViewChooser::Trial *ViewChooser::Bind(const std::shared_ptr<Candidate> &candidate) {
    const auto &definition = *candidate->definition;
    auto &trial = trials[definition.id];
    if (trial) {
        return trial->view ? trial.get() : nullptr;
    }
    trial = std::make_unique<Trial>(candidate);
    Candidate::KeptOutline kept{session, now + SHORT_OUTLINE_LIFE};
    trial->reason = Refusal([&] {
        if (const auto clause = ClauseAgainstRewriting(definition); !clause.empty()) {
            throw Unusable(std::string(clause));
        }
        // A lake that the statement does not read may be down, or locked.
        const auto &opened = duckdb::MetaTransaction::Get(context).OpenedTransactions();
        auto tables = definition.sources;
        tables.push_back(definition.table);
        for (const auto &table : tables) {
            const auto database = services.databases.Find(table.database_id);
            const auto is_it = [&](duckdb::AttachedDatabase &other) { return other.GetName() == database->alias; };
            if (!database || (database->type != "duckdb" && !table.IsGlob() && std::ranges::none_of(opened, is_it))) {
                throw Unusable(fmt::format("the query does not read the database {}", table.database));
            }
        }
        auto view = BindView(context, services.databases, definition);
        kept.outline = std::make_shared<ViewOutline>(outline_keys, view.block);
        if (view.plan.bound.sources == definition.sources && definition.sources.size() <= view.block.inputs.size()) {
            kept.expires = now + OUTLINE_LIFE;
        }
        trial->view = std::move(view);
    });
    const Lock lock(candidate->mutex);
    auto &outlines = candidate->outlines;
    std::erase_if(outlines, [&](const auto &other) { return other.session == session; });
    outlines.insert(outlines.begin(), std::move(kept));
    outlines.resize(std::min(outlines.size(), MAX_SESSION_KINDS));
    return trial->view ? trial.get() : nullptr;
}

std::shared_ptr<const ViewOutline> ViewChooser::OutlineOf(const std::shared_ptr<Candidate> &candidate) {
    const auto find = [&]() -> std::optional<Candidate::KeptOutline> {
        const Lock lock(candidate->mutex);
        const auto kept = std::ranges::find(candidate->outlines, session, &Candidate::KeptOutline::session);
        return kept == candidate->outlines.end() ? std::nullopt : std::optional(*kept);
    };
    auto kept = find();
    if ((!kept || kept->expires <= now) && new_outlines < MAX_NEW_OUTLINES) {
        new_outlines++;
        Bind(candidate);
        kept = find();
    }
    return kept ? kept->outline : nullptr;
}

const Standing &ViewChooser::StandingOf(Trial &trial) {
    if (trial.standing) {
        return *trial.standing;
    }
    const auto &view = *trial.view;
    auto &candidate = *trial.candidate;
    RequireCleanTransaction(context, view);
    const auto snapshot = SnapshotKey(context, view);
    std::shared_ptr<const Standing> standing;
    if (const Lock lock(candidate.mutex);
        candidate.standing && candidate.snapshot == snapshot && candidate.standing->meaning == view.plan.meaning) {
        standing = candidate.standing;
    }
    if (!standing) {
        standing = std::make_shared<Standing>(ReadStanding(context, services, find_state, view));
    }
    if (snapshot) {
        const Lock lock(candidate.mutex);
        candidate.snapshot = *snapshot;
        candidate.standing = standing;
    }
    return *(trial.standing = standing);
}

//! A clean-up in a process without Stoker can take a view's files, and a key may open only the tables' folders.
void ViewChooser::RequireFiles(Trial &trial) {
    auto &files = duckdb::FileSystem::GetFileSystem(context);
    auto &trusted_until = trial.candidate->files_trusted_until;
    size_t remote_checks = now < trusted_until.load() ? MAX_REMOTE_FILES_CHECKED : 0;
    for (const auto &path : trial.standing->files | std::views::reverse) {
        const bool is_skipped = duckdb::FileSystem::IsRemoteFile(path) && remote_checks++ >= MAX_REMOTE_FILES_CHECKED;
        if (!is_skipped && !files.FileExists(path)) {
            throw Unusable("a file of its table cannot be read");
        }
    }
    if (now >= trusted_until.load()) {
        trusted_until = now + REMOTE_FILE_TRUST;
    }
}

std::optional<ViewChooser::Offer> ViewChooser::Try(const Block &query, Trial &trial, int depth) {
    const auto &view = *trial.view;
    auto match = MatchBlock(exact_keys, query, view.block, view.stored);
    if (!match) {
        return std::nullopt;
    }
    const auto &standing = StandingOf(trial);
    std::vector<int64_t> input_rows;
    for (const auto &input : view.block.inputs) {
        input_rows.push_back(RowsOf(input, standing));
    }
    const auto table_rows = std::accumulate(input_rows.begin(), input_rows.end(), int64_t{0});
    // The tables may be sorted or indexed for a filter, where the view is not.
    const auto is_cheaper = [&](int64_t cost, bool saves_little) {
        return cost < FEW_ROWS ? standing.rows <= std::max<int64_t>(table_rows, 1)
                               : cost <= (saves_little ? table_rows / 2 : table_rows);
    };
    // A view that is too large to read, such as a cleaned copy of a table, can still lead to a small one.
    const bool is_worth_reading = is_cheaper(standing.rows, !match->filters.empty());
    const auto children = depth < MAX_VIEWS_OF_VIEWS ? index.Over(context, {{view.table}}) : Candidates();
    const auto require_worth_reading = [&] {
        if (!is_worth_reading) {
            throw Unusable("it has so many rows that the tables are cheaper");
        }
    };
    if (children.empty()) {
        require_worth_reading();
    }
    if (!trial.changes) {
        trial.changes = standing.IsBehind() ? ReadChanges(context, view.block, standing) : std::vector<InputChange>();
    }
    const auto &changes = *trial.changes;
    std::optional<Offer> further;
    if (changes.empty() && !children.empty()) {
        Refusal([&] { further = Cheapest(ToBlock(match->rows), children, depth + 1); });
    }
    if (further && (is_worth_reading || is_cheaper(further->cost, true))) {
        further->trials.insert(further->trials.begin(), &trial);
        return further;
    }
    require_worth_reading();
    const auto cost = standing.rows + CostOfCatchingUp(input_rows, changes);
    if (!changes.empty()) {
        if (!is_cheaper(cost, true)) {
            throw Unusable("it is so far behind that the tables are cheaper");
        }
        const auto refusal = Refusal([&] {
            // DuckDB would move such a filter down to rows that are gone, on which it may fail.
            if (std::ranges::any_of(changes, &InputChange::has_removals) &&
                std::ranges::any_of(match->filters, &duckdb::Expression::CanThrow)) {
                throw Unusable("the query's filter could fail on a row that has gone");
            }
            match = MatchBlock(exact_keys, query, view.block, CatchUp(exact_keys, view, changes));
        });
        if (!refusal.empty()) {
            throw Unusable("it is behind, and then " + refusal);
        }
    }
    RequireFiles(trial);
    return Offer{{&trial}, match.value().rows, cost};
}

std::optional<ViewChooser::Offer> ViewChooser::Cheapest(const Block &query, const Candidates &candidates, int depth) {
    const QueryOutline wanted(outline_keys, query);
    // A statement has many blocks, and all have the same candidates.
    std::vector<std::shared_ptr<const ViewOutline>> of_parents_views;
    auto &outlines = depth == 0 ? statement_outlines : of_parents_views;
    while (outlines.size() < candidates.size()) {
        outlines.push_back(is_thorough ? nullptr : OutlineOf(candidates[outlines.size()]));
    }
    std::vector<Offer> offers;
    for (size_t i = 0; i < candidates.size(); i++) {
        const auto &candidate = candidates[i];
        const auto &outline = outlines[i];
        if (!is_thorough && (!outline || !wanted.MayUse(*outline) || matches++ >= MAX_MATCHES)) {
            continue;
        }
        auto *trial = Bind(candidate);
        const auto refusal = Refusal([&] {
            if (const auto offer = trial ? Try(query, *trial, depth) : std::nullopt) {
                offers.push_back(*offer);
                throw Unusable("another view is cheaper");
            }
        });
        if (!refusal.empty() && !trial->is_used) {
            trial->reason = refusal;
        }
    }
    return offers.empty() ? std::nullopt : std::optional(*std::ranges::min_element(offers, {}, &Offer::cost));
}

std::optional<Answer> ViewChooser::Choose(const Block &query, const Candidates &candidates) {
    const auto best = Cheapest(query, candidates, 0);
    if (!best) {
        return std::nullopt;
    }
    Answer answer{best->rows};
    for (auto *trial : best->trials) {
        trial->is_used = true;
        trial->reason = "it is up to date, and a view of it answers";
        answer.views.push_back(trial->candidate);
    }
    auto &read = *best->trials.back();
    int64_t changed_rows = 0;
    for (const auto &change : *read.changes) {
        changed_rows += change.row_count;
    }
    read.reason = changed_rows == 0
                      ? "it is up to date"
                      : fmt::format("it is behind, and the query reads the changed rows: {}", changed_rows);
    return answer;
}

std::string ViewChooser::ReasonFor(const Candidate &view) const {
    const auto trial = trials.find(view.definition->id);
    return trial == trials.end() ? "" : trial->second->reason;
}

} // namespace stoker::rewrite
