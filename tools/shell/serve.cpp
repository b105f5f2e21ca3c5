#include "tools/shell/serve.hpp"

#include "tools/shell/signals.hpp"
#include "tools/shell/terminal.hpp"

#include <duckdb.hpp>
#include <fmt/chrono.h>

#include <cstring>

namespace stoker::shell {
namespace {

constexpr std::chrono::milliseconds CHECK_INTERVAL{500};

//! Each gives the subjects that are failing now, with their errors.
constexpr std::array FAILURE_QUERIES{
    "SELECT concat_ws('.', 'view ' || database, schema, view), exception FROM system.view_refreshes WHERE exception <> "
    "''",
    "SELECT 'warm-up job ' || job_id, err_msg FROM system.warm_up_jobs WHERE err_msg <> '' AND status <> 'CANCELLED'",
    "SELECT 'lookup index on ' || table_name, error FROM system.lookup_indexes WHERE error <> ''",
};

void Log(std::string_view level, std::string text) {
    std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, ' ');
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    PrintDiagnostic(fmt::format("{:%FT%TZ} {:5} {}\n", now, level, text));
}

//! Logs how one query's answer differs from its last.
class FailureWatch {
public:
    explicit FailureWatch(const char *query) : query(query) {}

    void Check(Connection &connection) {
        auto failures = Read(connection);
        if (Signals::Pending() != 0) {
            return;
        }
        for (const auto &[subject, error] : failures) {
            if (const auto last = known.find(subject); last == known.end() || last->second != error) {
                Log("ERROR", fmt::format("{} failed: {}", subject, error));
            }
        }
        for (const auto &subject : known | std::views::keys) {
            if (!failures.contains(subject)) {
                Log("INFO", fmt::format("{} recovered", subject));
            }
        }
        known = std::move(failures);
    }

private:
    using Failures = std::map<std::string, std::string>;

    Failures Read(Connection &connection) const {
        try {
            Failures failures;
            for (const auto &row : connection.Query(query).rows) {
                failures.emplace(row[0].value_or(""), row[1].value_or(""));
            }
            return failures;
        } catch (const Error &error) {
            // What was failing is not known to have recovered.
            auto failures = known;
            failures["reading the status"] = error.what();
            return failures;
        }
    }

    const char *query;
    Failures known;
};

} // namespace

void Serve(Connection &connection) {
    if (!connection.Native().IsAutoCommit()) {
        throw Error("the script leaves a transaction open. End it with COMMIT");
    }
    std::vector<FailureWatch> watches(FAILURE_QUERIES.begin(), FAILURE_QUERIES.end());
    Log("INFO", fmt::format("stoker {} is serving", Engine::Version()));
    do {
        for (auto &watch : watches) {
            watch.Check(connection);
        }
    } while (!Signals::Wait(CHECK_INTERVAL));
    Log("INFO", fmt::format("stopping on SIG{}", sigabbrev_np(Signals::Pending())));
}

} // namespace stoker::shell
