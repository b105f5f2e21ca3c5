#include "executor/source/remote/remote_feed.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_definition.hpp"
#include "catalog/warmup/job_scope.hpp"
#include "common/log.hpp"
#include "common/sql_error.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/result_settings.hpp"
#include "executor/host/served_settings.hpp"
#include "executor/host/waiting.hpp"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/database_manager.hpp>

namespace stoker {
namespace {

using namespace std::chrono_literals;

//! A refresh holds a slot of its pool meanwhile.
constexpr Duration REFRESH_PATIENCE = 1s;
constexpr Duration STATEMENT_PATIENCE = 1min;

Patron PatronOf(const ViewDefinition &view, const std::string &alias) {
    return [served = ServedDefinition(view), settings = view.query.settings, alias](BackgroundConnection &connection) {
        Serve(connection, served, {alias});
        AdoptResultSettings(*connection.Native().context, settings, true);
    };
}

Patron PatronOf(const JobDefinition &job, const std::string &alias) {
    return [served = ServedDefinition(job), group = job.target, alias](BackgroundConnection &connection) {
        Serve(connection, served, {alias});
        connection.UseGroup(group);
    };
}

bool MayBePolled(const TableRef &table) {
    return !table.IsInLake() && table.database_id != HOME_DATABASE_ID;
}

//! As the keys of RemoteFeed::mentions.
std::vector<std::string> MentionsIn(const ViewDefinition &view) {
    std::vector<std::string> ids(view.target_lag ? 1 : 0);
    for (const auto &source : view.sources | std::views::filter(MayBePolled)) {
        ids.push_back(source.database_id);
    }
    return ids;
}

std::vector<std::string> MentionsIn(const JobDefinition &job) {
    std::vector<std::string> ids(job.filter ? 1 : 0);
    for (const auto &item : job.tables) {
        ids.push_back(item.table.database_id);
    }
    return ids;
}

std::vector<TableRef> PolledSourcesOf(duckdb::DatabaseInstance &instance, const ViewDefinition &view) {
    auto sources = view.sources;
    std::erase_if(sources,
                  [&](const TableRef &source) { return !MayBePolled(source) || !RemoteFormatOf(instance, source); });
    return sources;
}

std::vector<TableRef> TablesOf(const JobDefinition &job, const LakeState &state) {
    std::vector<TableRef> tables;
    for (const auto &item : job.tables) {
        if (item.table.database_id == state.id) {
            tables.push_back(state.RefTo(item.table.schema, item.table.name));
        }
    }
    for (const auto *name :
         job.filter ? ChosenTables(job, {state.id, state.alias, true}, state.names) : std::vector<const LakeName *>()) {
        tables.push_back(state.RefTo(name->schema, name->name));
    }
    return tables;
}

} // namespace

RemoteFeed::RemoteFeed(Connections &connections, const Settings &settings, Duties duties)
    : connections(connections), settings(settings), duties(std::move(duties)),
      catalog(std::make_shared<CatalogSnapshot>()) {}

RemoteFeed::~RemoteFeed() {
    Stop();
}

void RemoteFeed::Reconcile(const CatalogSnapshot &after) {
    Lock lock(mutex);
    const auto before = std::exchange(catalog, std::make_shared<CatalogSnapshot>(after));
    lock.unlock();
    std::map<std::string, int64_t> changes;
    const auto note = [&](const std::string &, const auto *old_definition, const auto *definition) {
        for (const auto &[counted, count] : {std::pair(old_definition, -1), std::pair(definition, 1)}) {
            for (const auto &database_id : counted ? MentionsIn(**counted) : std::vector<std::string>()) {
                changes[database_id] += count;
            }
        }
    };
    Diff(before->views, after.views, note);
    Diff(before->jobs, after.jobs, note);
    lock.lock();
    for (const auto &[database_id, count] : changes) {
        mentions[database_id] += count;
    }
    lock.unlock();
    if (!changes.empty()) {
        Review();
    }
}

std::map<std::string, RemoteFeed::Follower> RemoteFeed::Discover() {
    auto &instance = connections.Database();
    std::map<std::string, std::tuple<TableRef, uint64_t, const RemoteFormat *>> attached;
    const auto add = [&](const TableRef &database, uint64_t epoch) {
        if (const auto *format = RemoteFormatOf(instance, database)) {
            attached[database.database_id] = {database, epoch, format};
        }
    };
    add(GlobRef(""), 0);
    for (const auto &database : duckdb::DatabaseManager::Get(instance).GetDatabases()) {
        add({AliasDatabaseId(database->GetName()), database->GetName()}, database->oid);
    }
    Lock lock(mutex);
    const auto left = std::erase_if(followers, [&](const auto &entry) STOKER_REQUIRES(mutex) {
        const auto found = attached.find(entry.first);
        const bool is_gone = found == attached.end() || std::get<uint64_t>(found->second) != entry.second->setup.epoch;
        if (is_gone) {
            retired.emplace_back(entry.second)->Retire();
        }
        return is_gone;
    });
    std::erase_if(retired, [&](const Follower &follower) { return left == 0 && follower->HasEnded(); });
    for (const auto &[id, found] : attached) {
        if (const auto &[database, epoch, format] = found; !followers.contains(id) && !is_stopped) {
            followers[id] = std::make_shared<RemoteFollower>(RemoteFollower::Setup{
                connections, settings, *format, database, epoch,
                [this](const LakeState &state) { return InterestIn(state); }, [this] { Publish(); }});
        }
    }
    return followers;
}

void RemoteFeed::Review() {
    for (const auto &[id, follower] : Discover()) {
        Lock lock(mutex);
        const bool is_mentioned = mentions[id] > 0 || (follower->setup.format.is_catalog && mentions[""] > 0);
        lock.unlock();
        if (is_mentioned) {
            follower->Review();
        }
    }
}

Interest RemoteFeed::InterestIn(const LakeState &state) const {
    Lock lock(mutex);
    const auto definitions = catalog;
    lock.unlock();
    Interest interest;
    for (const auto &[key, job] : definitions->jobs) {
        if (job->IsLive() && job->mode == SyncMode::EVENT_DRIVEN && duties.runs_job(*job, *definitions)) {
            interest.wants_names = interest.wants_names || PatternsName(*job, state.alias);
            for (const auto &table : TablesOf(*job, state)) {
                interest.tables.try_emplace(table.Key(), table, true, PatronOf(*job, state.alias));
            }
        }
    }
    // A view with a TARGET_LAG hurries its parents, whatever their own triggers are.
    const bool has_target_lag =
        std::ranges::any_of(definitions->views, [](const auto &view) { return view.second->target_lag.has_value(); });
    for (const auto &[key, view] : duties.refreshes_views() ? definitions->views : Definitions<ViewDefinition>()) {
        const bool follows =
            view->on_commit || (has_target_lag && !definitions->view_links.Users(view->Storage().Key()).empty());
        for (const auto &source : view->sources) {
            if (follows && source.database_id == state.id) {
                interest.tables.try_emplace(source.Key(), state.RefTo(source.schema, source.name), false,
                                            PatronOf(*view, state.alias));
            }
        }
    }
    return interest;
}

LakeStates RemoteFeed::States() const {
    const Lock lock(mutex);
    LakeStates states;
    for (const auto &[id, follower] : followers) {
        if (auto state = follower->State(); !state->tables.empty() || follower->setup.format.is_catalog) {
            states.Set(id, std::move(state));
        }
    }
    return states;
}

RemoteFeed::Follower RemoteFeed::FollowerOf(const TableRef &table) const {
    const Lock lock(mutex);
    const auto found = followers.find(table.database_id);
    return found == followers.end() ? nullptr : found->second;
}

std::optional<RemoteTable> RemoteFeed::Find(const TableRef &table) const {
    const auto follower = FollowerOf(table);
    return follower ? follower->Find(table) : std::nullopt;
}

void RemoteFeed::Sync(const Request &request, const std::stop_token &stop) {
    for (const auto &table : request.tables) {
        if (!RemoteFormatOf(connections.Database(), table)) {
            continue;
        }
        const auto attached = Discover();
        if (const auto found = attached.find(table.database_id); found != attached.end()) {
            found->second->Poll({table, request.wants_files, request.patron, request.is_turn}, stop);
        }
    }
}

Duration RemoteFeed::AwaitVisible(const TableRef &table, Duration patience, const std::stop_token &stop) const {
    const auto known = Find(table);
    const auto ahead = known ? known->head.visible_at - RealNow() : 0s;
    if (ahead > 0s && ahead <= patience) {
        SleepUnlessStopped(ahead + 1ms, stop);
    }
    return ahead > patience ? ahead : 0s;
}

void RemoteFeed::SyncForRefresh(const ViewDefinition &view, const std::stop_token &stop) {
    for (const auto &source : PolledSourcesOf(connections.Database(), view)) {
        Sync({{source}, false, PatronOf(view, source.database)}, stop);
        // A glob with too many files can still be read, but then nothing would tell the view of the next file.
        const auto follower = view.on_commit && source.IsGlob() ? FollowerOf(source) : nullptr;
        if (const auto error = follower ? follower->ErrorOf(source) : ""; !error.empty()) {
            throw SqlError("{}", error);
        }
        std::ignore = AwaitVisible(source, REFRESH_PATIENCE, stop);
    }
}

void RemoteFeed::SyncForStatement(const ViewDefinition &view, const std::stop_token &stop) {
    for (const auto &source : PolledSourcesOf(connections.Database(), view)) {
        const Request request{{source}, false, PatronOf(view, source.database), true};
        Sync(request, stop);
        if (const auto known = Find(source); !known || known->head.visible_at <= known->token_seen_at) {
            continue;
        }
        if (const auto ahead = AwaitVisible(source, STATEMENT_PATIENCE, stop); ahead > 0s) {
            throw SqlError("the newest commit to {} is dated {} seconds from now, and DuckDB does not read it before "
                           "then. Set its writer's clock right",
                           source.Display(), std::chrono::ceil<std::chrono::seconds>(ahead).count());
        }
        // A refresh may have begun before that time.
        AnnounceAgain(source);
        Sync(request, stop);
    }
}

void RemoteFeed::Sync(const JobDefinition &job, const std::stop_token &stop) {
    for (const auto &[id, follower] : Discover()) {
        if (PatternsName(job, follower->setup.database.database)) {
            follower->ListNames(stop);
        }
        const auto state = follower->State();
        for (const auto &table : TablesOf(job, *state)) {
            follower->Poll({table, true, PatronOf(job, state->alias)}, stop);
        }
    }
}

LakeStates RemoteFeed::SyncCatalogs(bool wants_files, const std::stop_token &stop) {
    LakeStates states;
    for (const auto &[id, follower] : Discover()) {
        if (!follower->setup.format.is_catalog) {
            continue;
        }
        follower->ListNames(stop);
        if (const auto state = follower->State(); wants_files && state->has_names) {
            state->names.Scan(
                {}, [&](const LakeName &name) { follower->Poll({state->RefTo(name.schema, name.name), true}, stop); });
        }
        states.Set(id, follower->State());
    }
    return states;
}

void RemoteFeed::NoteCommit(const TableRef &table, std::optional<bool> exists) {
    if (const auto follower = table.name.empty() ? nullptr : FollowerOf(table)) {
        follower->NoteCommit(table, exists);
    }
}

void RemoteFeed::AnnounceAgain(const TableRef &table) {
    if (const auto follower = FollowerOf(table)) {
        follower->AnnounceAgain(table);
    }
}

void RemoteFeed::Listen(std::function<void()> on_change) {
    const Lock lock(mutex);
    listeners.push_back(std::move(on_change));
}

void RemoteFeed::Publish() {
    Lock lock(mutex);
    const auto told = listeners;
    lock.unlock();
    for (const auto &listener : told) {
        try {
            listener();
        } catch (const std::exception &error) {
            LogFailure("could not act on a change to a source", error);
        }
    }
}

void RemoteFeed::Stop() {
    Lock lock(mutex);
    is_stopped = true;
    listeners.clear();
    auto ending = retired;
    std::ranges::copy(followers | std::views::values, std::back_inserter(ending));
    lock.unlock();
    std::ranges::for_each(ending, &RemoteFollower::Retire);
    std::ranges::for_each(ending, &RemoteFollower::Join);
}

} // namespace stoker
