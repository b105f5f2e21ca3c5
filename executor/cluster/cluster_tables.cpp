#include "executor/cluster/cluster_tables.hpp"

#include "common/log.hpp"
#include "executor/store/store_session.hpp"

#include <fmt/ranges.h>

namespace stoker {

namespace {

constexpr const char *CREATE_TABLES = R"(
CREATE TABLE IF NOT EXISTS stoker.nodes (node TEXT, compute_group TEXT, is_worker BOOLEAN NOT NULL,
    last_seen TIMESTAMPTZ NOT NULL, alive_until TIMESTAMPTZ NOT NULL, PRIMARY KEY (node, compute_group));
CREATE TABLE IF NOT EXISTS stoker.leases (pool TEXT PRIMARY KEY, node TEXT NOT NULL, expires TIMESTAMPTZ NOT NULL);
CREATE TABLE IF NOT EXISTS stoker.reports (topic TEXT, key TEXT, node TEXT, body TEXT NOT NULL,
    written TIMESTAMPTZ NOT NULL, PRIMARY KEY (topic, key, node));
CREATE INDEX IF NOT EXISTS reports_by_time ON stoker.reports (topic, written))";

constexpr const char *REPORTER_IS_ALIVE =
    "EXISTS (SELECT FROM stoker.nodes n WHERE n.node = r.node AND n.alive_until > clock_timestamp())";

std::string LeaseEnd() {
    return fmt::format("clock_timestamp() + INTERVAL '{} seconds'", LEASE_LENGTH.count());
}

std::string Microseconds(std::string_view column) {
    return fmt::format("(extract(epoch FROM {}) * 1000000)::BIGINT", column);
}

template <class Texts>
std::string TextArray(const StoreSession &session, const Texts &texts) {
    std::vector<std::string> literals;
    literals.reserve(texts.size());
    for (const auto &text : texts) {
        literals.push_back(session.Text(text));
    }
    return fmt::format("ARRAY[{}]::TEXT[]", fmt::join(literals, ", "));
}

} // namespace

ClusterTables::ClusterTables(duckdb::DatabaseInstance &database, std::string store, std::string node)
    : connections(database), store(std::move(store)), node(std::move(node)) {}

void ClusterTables::InTransaction(const std::stop_token &stop, const std::function<void(StoreSession &)> &body) {
    try {
        StoreSession session(connections, store, true, stop);
        if (!tables_seen && !session.HasTable("reports")) {
            auto creation = session.Begin();
            session.LockForCreating();
            session.Write(CREATE_TABLES);
            creation.Commit();
        }
        auto transaction = session.Begin();
        body(session);
        transaction.Commit();
        tables_seen = true;
    } catch (const std::exception &) {
        tables_seen = false;
        throw;
    }
}

void ClusterTables::Heartbeat(const std::set<std::string> &groups, bool is_worker, const std::stop_token &stop) {
    InTransaction(stop, [&](StoreSession &session) {
        session.Write(fmt::format(
            "DELETE FROM stoker.nodes WHERE node = {0} AND compute_group <> ALL ({1});"
            "INSERT INTO stoker.nodes SELECT {0}, unnest({1}), {2}, clock_timestamp(), {3} ON CONFLICT "
            "(node, compute_group) DO UPDATE SET last_seen = excluded.last_seen, alive_until = excluded.alive_until",
            session.Text(node), TextArray(session, groups), is_worker, LeaseEnd()));
    });
}

std::set<std::string> ClusterTables::Lease(const std::set<std::string> &pools, const std::stop_token &stop) {
    std::set<std::string> held;
    InTransaction(stop, [&](StoreSession &session) {
        session.Write(fmt::format(
            "DELETE FROM stoker.leases WHERE node = {0} AND pool <> ALL ({1});"
            "INSERT INTO stoker.leases AS l SELECT unnest({1}), {0}, {2} ON CONFLICT (pool) DO UPDATE SET "
            "node = excluded.node, expires = excluded.expires WHERE l.node = {0} OR l.expires < clock_timestamp()",
            session.Text(node), TextArray(session, pools), LeaseEnd()));
        const auto result = session.Read("SELECT pool FROM stoker.leases WHERE node = " + session.Text(node));
        for (const auto &row : *result) {
            held.insert(row.GetValue<std::string>(0));
        }
    });
    return held;
}

void ClusterTables::WriteReports(const ReportChanges &changes, const std::stop_token &stop) {
    InTransaction(stop, [&](StoreSession &session) {
        std::vector<std::string> written;
        std::vector<std::string> withdrawn;
        for (const auto &[id, body] : changes) {
            const auto key =
                fmt::format("{}, {}, {}", session.Text(id.first), session.Text(id.second), session.Text(node));
            if (body) {
                written.push_back(fmt::format("({}, {}, clock_timestamp())", key, session.Text(*body)));
            } else {
                withdrawn.push_back(fmt::format("({})", key));
            }
        }
        if (!withdrawn.empty()) {
            session.Write(fmt::format("DELETE FROM stoker.reports WHERE (topic, key, node) IN (VALUES {})",
                                      fmt::join(withdrawn, ", ")));
        }
        if (!written.empty()) {
            session.Write(fmt::format("INSERT INTO stoker.reports VALUES {} ON CONFLICT (topic, key, node) "
                                      "DO UPDATE SET body = excluded.body, written = excluded.written",
                                      fmt::join(written, ", ")));
        }
    });
}

void ClusterTables::ForgetTheDead(const std::string &former_node, const std::stop_token &stop) {
    InTransaction(stop, [&](StoreSession &session) {
        session.Write(fmt::format("WITH gone AS (DELETE FROM stoker.nodes WHERE node = {} OR "
                                  "last_seen < clock_timestamp() - INTERVAL '1 hour' RETURNING node), "
                                  "unleased AS (DELETE FROM stoker.leases WHERE node IN (SELECT node FROM gone)) "
                                  "DELETE FROM stoker.reports WHERE node IN (SELECT node FROM gone)",
                                  session.Text(former_node)));
    });
}

void ClusterTables::Leave() {
    InTransaction({}, [&](StoreSession &session) {
        session.Write(fmt::format("DELETE FROM stoker.leases WHERE node = {0};"
                                  "UPDATE stoker.nodes SET alive_until = clock_timestamp() WHERE node = {0}",
                                  session.Text(node)));
    });
}

std::vector<NodeStatus> ClusterTables::ReadOtherNodes(const std::stop_token &stop) {
    std::vector<NodeStatus> nodes;
    InTransaction(stop, [&](StoreSession &session) {
        const auto result = session.Read(
            fmt::format("SELECT node, compute_group, is_worker, alive_until > clock_timestamp() AS alive, {} AS seen "
                        "FROM stoker.nodes WHERE node <> {}",
                        Microseconds("last_seen"), session.Text(node)));
        for (const auto &row : *result) {
            nodes.push_back({row.GetValue<std::string>(0), row.GetValue<std::string>(1), row.GetValue<bool>(2),
                             row.GetValue<bool>(3), TimePoint(Duration(row.GetValue<int64_t>(4)))});
        }
    });
    return nodes;
}

Workforce ClusterTables::ReadWorkforce(const std::stop_token &stop) {
    Workforce workforce;
    InTransaction(stop, [&](StoreSession &session) {
        const auto result =
            session.Read("SELECT false AS is_lease, node, compute_group FROM stoker.nodes "
                         "WHERE is_worker AND alive_until > clock_timestamp() "
                         "UNION ALL SELECT true, node, pool FROM stoker.leases WHERE expires >= clock_timestamp()");
        for (const auto &row : *result) {
            if (row.GetValue<bool>(0)) {
                workforce.holders[row.GetValue<std::string>(2)] = row.GetValue<std::string>(1);
            } else {
                workforce.workers[row.GetValue<std::string>(1)].insert(row.GetValue<std::string>(2));
            }
        }
    });
    return workforce;
}

std::vector<WrittenReport> ClusterTables::ReadReportsWhere(const std::function<std::string(StoreSession &)> &condition,
                                                           const std::stop_token &stop) {
    std::vector<WrittenReport> reports;
    InTransaction(stop, [&](StoreSession &session) {
        const auto result = session.Read(
            fmt::format("SELECT topic, node, {} AS alive, key, body, {} AS written_at FROM stoker.reports r "
                        "WHERE node <> {} AND {} ORDER BY written",
                        REPORTER_IS_ALIVE, Microseconds("written"), session.Text(node), condition(session)));
        for (const auto &row : *result) {
            auto body = nlohmann::json::parse(row.GetValue<std::string>(4), nullptr, false);
            if (body.is_discarded()) {
                LogFailure(fmt::format("skipped a report of node {} that is not JSON", row.GetValue<std::string>(1)));
                continue;
            }
            reports.push_back(
                {row.GetValue<std::string>(0),
                 {row.GetValue<std::string>(1), row.GetValue<bool>(2), row.GetValue<std::string>(3), std::move(body)},
                 TimePoint(Duration(row.GetValue<int64_t>(5)))});
        }
    });
    return reports;
}

std::vector<WrittenReport> ClusterTables::ReadReports(const std::string &topic, const std::set<std::string> &keys,
                                                      const std::stop_token &stop) {
    return ReadReportsWhere(
        [&](StoreSession &session) {
            return "topic = " + session.Text(topic) +
                   (keys.empty() ? "" : " AND key = ANY (" + TextArray(session, keys) + ")");
        },
        stop);
}

std::vector<WrittenReport> ClusterTables::ReadLiveReportsSince(const std::vector<std::string> &topics, TimePoint since,
                                                               const std::stop_token &stop) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(since).time_since_epoch().count();
    return ReadReportsWhere(
        [&](StoreSession &session) {
            return fmt::format("topic = ANY ({}) AND written >= to_timestamp({}) AND {}", TextArray(session, topics),
                               seconds, REPORTER_IS_ALIVE);
        },
        stop);
}

} // namespace stoker
