#pragma once

#include "executor/runtime/service_context.hpp"

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace duckdb {
class DatabaseInstance;
}

namespace stoker {

class BlockCache;
class LookupService;
class TaskService;
class ViewService;
class WarmUpService;
struct CatalogSnapshot;
struct RuntimeOptions;

//! Owns the services of one database, from its first user connection to its last. Thread-safe.
class Runtime {
public:
    //! Runs no SQL. The store is read in the background.
    Runtime(duckdb::DatabaseInstance &database, const RuntimeOptions &options);
    ~Runtime();

    [[nodiscard]] const ServiceContext &Services() const;
    //! The newest definitions that this process has seen. Never waits.
    [[nodiscard]] std::shared_ptr<const CatalogSnapshot> Catalog() const;
    ViewService &Views();
    TaskService &Tasks();
    WarmUpService &WarmUp();
    LookupService &Lookups();

    //! The cache that a session in this group reads through: a virtual group's active member's. Null if there is none.
    std::shared_ptr<BlockCache> CacheOfGroup(const std::string &group);

    //! Returns once the first attempt to read the store has ended, well or not, and at most seconds after it began.
    void WaitUntilStarted() const;
    //! Why the definitions cannot be read, or nothing.
    [[nodiscard]] std::optional<std::string> StoreError() const;
    //! Whether the definitions have been read at least once.
    [[nodiscard]] bool IsLoaded() const;
    //! Catches up with other processes' definitions. Throws if the store cannot be read.
    void SyncCatalog(const std::stop_token &stop);
    //! Stores where the lakes are that definitions have come to use. If that fails, it goes on in the background.
    void RecordLakes(const std::stop_token &stop);
    //! Returns when every commit so far has been seen and no work is running or able to start.
    void WaitUntilIdle();

    //! Applies a changed Settings value.
    void SettingsChanged();
    //! The groups that this process's sessions are in, as they named them.
    void SetSessionGroups(std::vector<std::string> groups);

    //! Ends all background work. Never call it on a thread of the runtime's own.
    void Stop();
    //! Requested when Stop begins.
    [[nodiscard]] std::stop_token Stopping() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts;
};

} // namespace stoker
