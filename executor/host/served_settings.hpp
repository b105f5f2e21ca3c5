#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace duckdb {
class ClientContext;
class DatabaseInstance;
class LogicalOperator;
struct StatementProperties;
} // namespace duckdb

// A plain SET of s3_endpoint, ca_cert_file and their kind holds for one session. Background work takes them from the
// session that it serves, which is the first of these that has any:
//
//     1. the session whose statement it is part of
//     2. the session that created its definition
//     3. after a restart, the latest session to set the s3_endpoint that its creator had
//     4. the session that attached its lake
//     5. the latest session to use its database that names no host
//
// They are kept in memory only. Later changes in that session follow, unless they name another host. A definition
// stores only a digest of its creator's s3_endpoint. While no session has one, that keeps it from the default host.
namespace stoker {

class BackgroundConnection;
//! A session's connection settings at one moment.
struct SessionSettings;

struct ServedDefinition {
    template <class Definition>
    explicit ServedDefinition(const Definition &definition)
        : key(std::string(Definition::KIND) + "/"), endpoint_digest(definition.endpoint_digest) {
        if constexpr (requires { std::to_string(definition.id); }) {
            key += std::to_string(definition.id);
        } else {
            key += definition.Key();
        }
        // Sessions that race to create a task or a job each try the same id.
        if constexpr (Definition::KIND == "task") {
            key += "/" + definition.Key();
        } else if constexpr (Definition::KIND == "job") {
            key += "/" + std::to_string(definition.created_at.time_since_epoch().count());
        }
    }

    //! It stays the same through the definition's life, renames included.
    std::string key;
    std::optional<uint64_t> endpoint_digest;
};

//! Gives the connection the settings for this work, in place of any that it had.
//! `databases` are aliases, the one that matters most first.
void Serve(BackgroundConnection &connection, const ServedDefinition &definition,
           const std::vector<std::string> &databases);

//! On a statement's thread, before a new definition is stored: that statement's session is the one to serve.
//! Gives the digest to store with it.
std::optional<uint64_t> NoteDefinedBySession(duckdb::DatabaseInstance &database, const ServedDefinition &definition);
//! Takes a ServedDefinition's key.
void ForgetDefinition(duckdb::DatabaseInstance &database, const std::string &key);

// The rest is for the hooks.

void WatchConnectionSettings(duckdb::ClientContext &context);
//! For a session that was open before Stoker was loaded, and so may have attached anything.
void OfferSettingsToAttached(duckdb::ClientContext &context);
void NoteSettingsOfPlan(duckdb::ClientContext &context, const duckdb::LogicalOperator &plan,
                        const duckdb::StatementProperties &properties);

//! For a statement of ours. Call it on the session's own thread.
std::shared_ptr<const SessionSettings> ServedSessionOf(duckdb::ClientContext &context);
//! Call it first on the thread that runs that statement.
void ServeOnThisThread(std::shared_ptr<const SessionSettings> session);
bool ThisThreadServesSession();
//! For each new background connection.
void ServeThisThreadsSession(duckdb::ClientContext &context);

} // namespace stoker
