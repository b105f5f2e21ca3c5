#include "executor/host/compat/kept_connections.hpp"

#include "executor/host/compat/exported_methods.hpp"

namespace stoker {
namespace {

constexpr const char *GET_CLIENT = "_ZN6duckdb14HTTPFileHandle9GetClientEv";
constexpr const char *STORE_CLIENT =
    "_ZN6duckdb14HTTPFileHandle11StoreClientENS_10unique_ptrINS_10HTTPClientESt14default_deleteIS2_ELb1EEE";

} // namespace

void KeptConnections::LendFor(duckdb::FileHandle &handle, const std::function<void()> &request) {
    if (handle.file_system.GetName() != "S3FileSystem") {
        return request();
    }
    std::call_once(has_looked, [&] {
        get_client = FindExportedMethod<decltype(get_client)>(typeid(handle), GET_CLIENT);
        store_client = FindExportedMethod<decltype(store_client)>(typeid(handle), STORE_CLIENT);
    });
    if (!get_client || !store_client) {
        return request();
    }
    auto client = get_client(&handle);
    if (auto kept = TakeIdle(client->GetBaseUrl())) {
        // A secret can give this path another proxy or certificate than the last one had.
        duckdb::FileOpenerInfo info{handle.path};
        kept->Initialize(*opener.GetHTTPUtil().InitializeParameters(opener, info));
        opener.GetHTTPUtil().CloseClient(std::exchange(client, std::move(kept)));
    }
    store_client(&handle, std::move(client));
    request();
    client = get_client(&handle);
    client->Cleanup();
    if (const auto endpoint = client->GetBaseUrl(); !endpoint.empty()) {
        const Lock lock(mutex);
        idle.emplace(endpoint, std::move(client));
    }
}

KeptConnections::Client KeptConnections::TakeIdle(const std::string &endpoint) {
    const Lock lock(mutex);
    auto found = idle.extract(endpoint);
    return found ? std::move(found.mapped()) : nullptr;
}

} // namespace stoker
