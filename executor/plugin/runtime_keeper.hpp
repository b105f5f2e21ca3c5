#pragma once

#include "common/mutex.hpp"
#include "executor/plugin/http/http_server.hpp"
#include "executor/runtime/runtime_options.hpp"

#include <sys/types.h>

#include <functional>
#include <map>

namespace duckdb {
class ClientContext;
class DatabaseInstance;
} // namespace duckdb

namespace stoker {

class Runtime;

//! Keeps one database's runtime going while a user has a connection open. Thread-safe.
//!
//! Our own connections keep the database alive, so the work must end when the last of the user's closes: otherwise
//! the file would never be released.
class RuntimeKeeper : public std::enable_shared_from_this<RuntimeKeeper> {
public:
    //! The caller must tie the keeper's life to the database's.
    static std::shared_ptr<RuntimeKeeper> Create(duckdb::DatabaseInstance &database, RuntimeOptions options,
                                                 std::string process_group);
    //! Null if Stoker is not loaded there.
    static std::shared_ptr<RuntimeKeeper> Of(duckdb::DatabaseInstance &database);

    RuntimeKeeper(duckdb::DatabaseInstance &database, RuntimeOptions options, std::string process_group);
    ~RuntimeKeeper();

    //! Counts a user's connection until its context is destroyed. Waits for nothing, since DuckDB holds a lock.
    void Track(duckdb::ClientContext &context);
    //! For one that turns out not to be a user's.
    static void Untrack(duckdb::ClientContext &context);
    //! Null while none runs.
    [[nodiscard]] std::shared_ptr<Runtime> Current() const;
    void Watch(std::function<void(Runtime &)> on_start);

    //! Replaces the runtime, unless `change` returns false to say that the options are as they were.
    void Reconfigure(const std::function<bool(RuntimeOptions &)> &change);
    //! Nothing turns HTTP off. Throws, and changes nothing, if it cannot listen there.
    void ServeHttp(const std::optional<HttpAddress> &address);
    //! Why the runtime started without the HTTP server that it should have. Otherwise empty.
    [[nodiscard]] std::string HttpError() const;
    //! Records what SET GLOBAL chose, or, given a context, what one session chose.
    void NoteGroup(const duckdb::ClientContext *session, const std::string &group);

private:
    class UserConnection;
    struct Retired;

    static void StopAllAtExit();
    void Release(const duckdb::ClientContext *session);
    void PublishGroups();
    void Start() STOKER_REQUIRES(mutex);
    void StartHttp() STOKER_REQUIRES(mutex);
    Retired Retire() STOKER_REQUIRES(mutex);
    [[nodiscard]] std::vector<std::string> SessionGroups() const STOKER_REQUIRES(mutex);

    duckdb::DatabaseInstance &database;
    const pid_t process;

    Mutex publishing_mutex;
    mutable Mutex mutex;
    RuntimeOptions options STOKER_GUARDED_BY(mutex);
    std::shared_ptr<Runtime> runtime STOKER_GUARDED_BY(mutex);
    std::optional<HttpAddress> http_address STOKER_GUARDED_BY(mutex);
    std::unique_ptr<HttpServer> http_server STOKER_GUARDED_BY(mutex);
    std::string http_error STOKER_GUARDED_BY(mutex);
    size_t user_connections STOKER_GUARDED_BY(mutex) = 0;
    bool is_exiting STOKER_GUARDED_BY(mutex) = false;
    std::string process_group STOKER_GUARDED_BY(mutex);
    std::map<const duckdb::ClientContext *, std::string> session_groups STOKER_GUARDED_BY(mutex);
    std::vector<std::function<void(Runtime &)>> watchers STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
