#include "tools/shell/remote_sessions.hpp"

#include "common/sql_text.hpp"
#include "executor/host/connections.hpp"

#include <duckdb/main/connection_manager.hpp>

#include <thread>

namespace stoker::shell {
namespace {

constexpr std::chrono::seconds PATIENCE{15};
constexpr std::chrono::milliseconds CHECK_INTERVAL{10};

} // namespace

RemoteSessions::~RemoteSessions() {
    const auto deadline = std::chrono::steady_clock::now() + PATIENCE;
    while (database.use_count() > 1 && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(CHECK_INTERVAL);
    }
}

void RemoteSessions::End(Engine &engine) {
    auto connection = engine.Connect();
    if (!connection.Native().context->db->ExtensionIsLoaded("quack")) {
        return;
    }
    database = connection.Native().context->db;
    const auto servers = connection.Query("SELECT listen_uri FROM quack_server_list()");
    for (const auto &session : duckdb::ConnectionManager::Get(*database).GetConnectionList()) {
        if (!IsBackground(*session)) {
            session->Interrupt();
        }
    }
    for (const auto &server : servers.rows) {
        connection.Query(fmt::format("CALL quack_stop({})", QuoteString(server[0].value_or(""))));
    }
}

} // namespace stoker::shell
