#pragma once

#include "common/mutex.hpp"

#include <duckdb/common/file_opener.hpp>
#include <duckdb/common/file_system.hpp>
#include <duckdb/common/http_util.hpp>

#include <functional>
#include <map>

namespace stoker {

//! Connections to S3 that outlive the files that used them. Thread-safe.
//!
//! httpfs opens one for each file, which costs a small file more than its bytes do. Its own remedy is a setting of the
//! whole database, which is the user's. So this moves connections between handles, by methods that httpfs exports.
class KeptConnections {
public:
    explicit KeptConnections(duckdb::FileOpener &opener) : opener(opener) {}

    //! Calls `request`, which reads from the handle. Any other file system's handle is left as it is.
    void LendFor(duckdb::FileHandle &handle, const std::function<void()> &request);

private:
    using Client = duckdb::unique_ptr<duckdb::HTTPClient>;

    Client TakeIdle(const std::string &endpoint);

    duckdb::FileOpener &opener;
    std::once_flag has_looked;
    Client (*get_client)(duckdb::FileHandle *) = nullptr;
    void (*store_client)(duckdb::FileHandle *, Client) = nullptr;

    Mutex mutex;
    std::multimap<std::string, Client> idle STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
