#pragma once

#include <duckdb/common/types/value.hpp>

#include <map>
#include <optional>
#include <string>

namespace duckdb {
class ClientContext;
}

namespace stoker {

//! The settings that say how to reach a remote store, where one session has its own value. They include credentials.
//! SET cannot copy them: `lock_configuration` refuses it, and it would put keys in the query log. No query tells a
//! session's own value from the global one either. So this reads and writes the session's settings directly.
class ConnectionSettings {
public:
    //! Call it on the session's own thread.
    static ConnectionSettings Of(duckdb::ClientContext &context);

    //! The session gets these and no others, without the checks that SET would run.
    void ApplyTo(duckdb::ClientContext &context) const;

    //! Of its s3_endpoint, if it has one. It is the same in every process, and may be stored.
    [[nodiscard]] std::optional<uint64_t> EndpointDigest() const;
    //! Unless the database's global s3_endpoint has that digest, adds one with which every request fails unsent, and
    //! says why. A secret that names an endpoint still comes first.
    void RequireEndpoint(uint64_t digest, duckdb::ClientContext &context);

    [[nodiscard]] bool IsEmpty() const { return values.empty(); }
    [[nodiscard]] bool NamesHost() const { return !Hosts().empty(); }
    [[nodiscard]] bool HasSameHosts(const ConnectionSettings &other) const { return Hosts() == other.Hosts(); }

private:
    [[nodiscard]] std::map<std::string, std::string> Hosts() const;

    std::map<std::string, duckdb::Value> values;
};

} // namespace stoker
