#include "tools/shell/serve.hpp"

#include "executor/plugin/plugin.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/scheduler/scheduler.hpp"
#include "executor/source/lake_feed.hpp"
#include "tools/shell/signals.hpp"
#include "tools/shell/terminal.hpp"

#include <duckdb.hpp>
#include <fmt/chrono.h>

#include <cstring>

namespace stoker::shell {
namespace {

constexpr std::chrono::milliseconds CHECK_INTERVAL{250};

void Log(std::string_view level, std::string text) {
    std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, ' ');
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    PrintDiagnostic(fmt::format("{:%FT%TZ} {:5} {}\n", now, level, text));
}

} // namespace

//! Thread-safe. An error that only repeats itself is logged once.
class FailureLog {
public:
    //! An empty error says that the subject is well.
    void Note(const std::string &subject, const std::string &error) {
        const std::scoped_lock lock(mutex);
        if (error.empty()) {
            if (failing.erase(subject) > 0) {
                Log("INFO", fmt::format("{} recovered", subject));
            }
        } else if (std::exchange(failing[subject], error) != error) {
            Log("ERROR", fmt::format("{} failed: {}", subject, error));
        }
    }

    void Note(const TaskRecord &task) {
        if (task.outcome != TaskOutcome::CANCELLED) {
            Note(task.target.empty() ? task.kind : fmt::format("{} of {}", task.kind, task.target), task.error);
        }
    }

private:
    std::mutex mutex;
    std::map<std::string, std::string> failing;
};

Server::Server(Connection &connection) : connection(connection), failures(std::make_shared<FailureLog>()) {
    WatchRuntimes(*connection.Native().context->db, [log = failures](Runtime &runtime) {
        runtime.Services().scheduler.SetListener([log](const TaskRecord &task) { log->Note(task); });
    });
}

void Server::Run() {
    if (!connection.Native().IsAutoCommit()) {
        throw Error("the script leaves a transaction open. End it with COMMIT");
    }
    Log("INFO", fmt::format("stoker {} is serving", Engine::Version()));
    do {
        CheckStoreAndLakes();
    } while (!Signals::Wait(CHECK_INTERVAL));
    Log("INFO", fmt::format("stopping on SIG{}", sigabbrev_np(Signals::Pending())));
}

void Server::CheckStoreAndLakes() {
    const auto runtime = FindRuntime(*connection.Native().context->db);
    if (!runtime) {
        return;
    }
    failures->Note("the store", runtime->StoreError().value_or(""));

    const auto &feed = runtime->Services().feed;
    std::map<std::string, std::string> errors;
    for (const auto &[id, lake] : feed.States()) {
        errors[lake->alias] = lake->error;
    }
    for (const auto &failure : feed.Failures()) {
        errors[failure.alias] = failure.error;
    }
    for (const auto &[alias, error] : errors) {
        failures->Note("reading the lake " + alias, error);
    }
}

} // namespace stoker::shell
