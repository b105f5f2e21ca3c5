#include "executor/plugin/runtime_keeper.hpp"

#include "catalog/warmup/group_definition.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/compat/python_exit.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/stopping.hpp"
#include "executor/runtime/runtime.hpp"

#include <duckdb/main/client_context_state.hpp>
#include <unistd.h>

namespace stoker {

namespace {

constexpr const char *USER_CONNECTION = "stoker_user_connection";

struct Registry {
    Mutex mutex;
    std::map<const duckdb::DatabaseInstance *, std::weak_ptr<RuntimeKeeper>> keepers STOKER_GUARDED_BY(mutex);
};

//! Never destroyed, since a host may close its database after static destructors have run.
Registry &AllKeepers() {
    static auto *registry = new Registry();
    return *registry;
}

//! A forked child has the runtime's memory but not its threads, so stopping it would wait for ever.
void Abandon(std::shared_ptr<RuntimeKeeper> keeper) {
    static auto *abandoned = new std::vector<std::shared_ptr<RuntimeKeeper>>();
    abandoned->push_back(std::move(keeper));
}

} // namespace

//! Stops a runtime when destroyed, which must be outside the keeper's mutex: its threads call Current.
struct RuntimeKeeper::Retired {
    Retired() = default;
    Retired(Retired &&) = default;
    Retired &operator=(Retired &&) = default;
    ~Retired() {
        if (runtime) {
            auto &database = runtime->Services().connections.Database();
            StopUnlessServerHangs(database, std::packaged_task<void()>([runtime = std::move(runtime),
                                                                        http_server = std::move(http_server),
                                                                        gone = std::move(gone)]() mutable {
                                      http_server.reset();
                                      runtime->Stop();
                                      runtime.reset();
                                      gone.set_value();
                                  }));
        }
    }

    std::shared_ptr<Runtime> runtime;
    std::unique_ptr<HttpServer> http_server;
    std::promise<void> gone;
};

//! OnConnectionClosed runs under a lock that our own connections need in order to close. This destructor does not.
class RuntimeKeeper::UserConnection final : public duckdb::ClientContextState {
public:
    UserConnection(std::shared_ptr<RuntimeKeeper> keeper, const duckdb::ClientContext &context)
        : keeper(std::move(keeper)), context(&context) {
        const Lock lock(this->keeper->mutex);
        this->keeper->user_connections++;
    }
    ~UserConnection() override { keeper->Release(context); }

private:
    const std::shared_ptr<RuntimeKeeper> keeper;
    const duckdb::ClientContext *const context;
};

std::shared_ptr<RuntimeKeeper> RuntimeKeeper::Create(duckdb::DatabaseInstance &database, RuntimeOptions options,
                                                     std::string process_group) {
    auto keeper = std::make_shared<RuntimeKeeper>(database, std::move(options), std::move(process_group));
    auto &registry = AllKeepers();
    const Lock lock(registry.mutex);
    std::erase_if(registry.keepers, [](const auto &entry) { return entry.second.expired(); });
    registry.keepers[&database] = keeper;
    return keeper;
}

std::shared_ptr<RuntimeKeeper> RuntimeKeeper::Of(duckdb::DatabaseInstance &database) {
    auto &registry = AllKeepers();
    const Lock lock(registry.mutex);
    const auto found = registry.keepers.find(&database);
    return found == registry.keepers.end() ? nullptr : found->second.lock();
}

RuntimeKeeper::RuntimeKeeper(duckdb::DatabaseInstance &database, RuntimeOptions options, std::string process_group)
    : database(database), process(getpid()), options(std::move(options)), process_group(std::move(process_group)) {}

RuntimeKeeper::~RuntimeKeeper() = default;

void RuntimeKeeper::StopAllAtExit() {
    auto &registry = AllKeepers();
    Lock registry_lock(registry.mutex);
    const auto keepers = registry.keepers;
    registry_lock.unlock();
    for (const auto &entry : keepers) {
        if (const auto keeper = entry.second.lock(); keeper && keeper->process == getpid()) {
            Retired retired;
            const Lock lock(keeper->mutex);
            keeper->is_exiting = true;
            retired = keeper->Retire();
        }
    }
}

void RuntimeKeeper::Track(duckdb::ClientContext &context) {
    // A process may exit with connections open. The main thread's thread-local objects are destroyed before any
    // static one that our threads use; atexit is later, and is all that there is for a host that works elsewhere.
    struct ExitGuard {
        ~ExitGuard() { StopAllAtExit(); }
    };
    if (gettid() == getpid()) {
        thread_local const ExitGuard guard;
    }
    [[maybe_unused]] static const int registered = (CallBeforePythonExits(StopAllAtExit), std::atexit(StopAllAtExit));

    context.registered_state->GetOrCreate<UserConnection>(USER_CONNECTION, shared_from_this(), context);
    const Lock lock(mutex);
    if (!runtime) {
        Start();
    }
}

void RuntimeKeeper::Untrack(duckdb::ClientContext &context) {
    context.registered_state->Remove(USER_CONNECTION);
}

void RuntimeKeeper::Release(const duckdb::ClientContext *session) {
    if (process != getpid()) {
        Abandon(shared_from_this());
        return;
    }
    Retired retired;
    Lock lock(mutex);
    const bool had_group = session_groups.erase(session) > 0;
    if (--user_connections == 0) {
        retired = Retire();
    } else if (had_group) {
        lock.unlock();
        PublishGroups();
    }
}

void RuntimeKeeper::Start() {
    if (is_exiting || user_connections == 0) {
        return;
    }
    options.groups = SessionGroups();
    runtime = std::make_shared<Runtime>(database, options);
    for (const auto &on_start : watchers) {
        on_start(*runtime);
    }
    StartHttp();
}

void RuntimeKeeper::StartHttp() {
    try {
        http_error.clear();
        http_server = http_address ? std::make_unique<HttpServer>(*http_address, *runtime) : nullptr;
    } catch (const std::exception &error) {
        // A port that is taken must not keep the user from their database.
        http_error = error.what();
    }
}

RuntimeKeeper::Retired RuntimeKeeper::Retire() {
    Retired retired;
    if (runtime) {
        retired.runtime = std::move(runtime);
        if (http_server) {
            http_server->StopListening();
        }
        retired.http_server = std::move(http_server);
        options.predecessor_gone = retired.gone.get_future();
    }
    return retired;
}

std::shared_ptr<Runtime> RuntimeKeeper::Current() const {
    const Lock lock(mutex);
    return runtime;
}

void RuntimeKeeper::Watch(std::function<void(Runtime &)> on_start) {
    const Lock lock(mutex);
    if (runtime) {
        on_start(*runtime);
    }
    watchers.push_back(std::move(on_start));
}

void RuntimeKeeper::Reconfigure(const std::function<bool(RuntimeOptions &)> &change) {
    {
        Retired retired;
        const Lock lock(mutex);
        if (!change(options)) {
            return;
        }
        options.former_node = runtime ? runtime->Services().cluster.NodeId() : "";
        retired = Retire();
    }
    // Only now, so that the old runtime's work never finds the new one.
    const Lock lock(mutex);
    if (!runtime) {
        Start();
    }
}

void RuntimeKeeper::ServeHttp(const std::optional<HttpAddress> &address) {
    std::unique_ptr<HttpServer> replaced;
    Lock lock(mutex);
    if (address == http_address && http_server) {
        return;
    }
    // The old server's port cannot be taken on another interface until it lets go.
    if (address && http_server && address->port == http_address->port) {
        replaced = std::move(http_server);
        lock.unlock();
        replaced.reset();
        lock.lock();
    }
    try {
        replaced =
            std::exchange(http_server, address && runtime ? std::make_unique<HttpServer>(*address, *runtime) : nullptr);
    } catch (const std::exception &) {
        if (!http_server && runtime) {
            StartHttp();
        }
        throw;
    }
    http_address = address;
    http_error.clear();
}

std::string RuntimeKeeper::HttpError() const {
    const Lock lock(mutex);
    return http_error;
}

void RuntimeKeeper::NoteGroup(const duckdb::ClientContext *session, const std::string &group) {
    {
        const Lock lock(mutex);
        (session ? session_groups[session] : process_group) = group;
    }
    PublishGroups();
}

//! A process whose sessions have chosen groups does not serve `default` too, unless one of them chose that.
std::vector<std::string> RuntimeKeeper::SessionGroups() const {
    std::vector<std::string> groups;
    groups.reserve(session_groups.size() + 1);
    for (const auto &entry : session_groups) {
        groups.push_back(entry.second);
    }
    if (groups.empty() || !EqualsIgnoringCase(process_group, DEFAULT_GROUP)) {
        groups.push_back(process_group);
    }
    return groups;
}

void RuntimeKeeper::PublishGroups() {
    const Lock in_order(publishing_mutex);
    Lock lock(mutex);
    const auto current = runtime;
    auto groups = SessionGroups();
    lock.unlock();
    if (current) {
        current->SetSessionGroups(std::move(groups));
    }
}

} // namespace stoker
