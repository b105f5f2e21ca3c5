#include "executor/host/database_log.hpp"

#include "common/json.hpp"
#include "common/log.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/instance_state.hpp"

#include <duckdb/logging/log_manager.hpp>
#include <duckdb/logging/logger.hpp>

namespace stoker {

namespace {

constexpr const char *LOG_TYPE = "Stoker";
//! What fails at every poll is logged once in this time.
constexpr std::chrono::minutes REPEAT_INTERVAL{1};
constexpr size_t MAX_REMEMBERED = 1000;

class DatabaseLog {
public:
    explicit DatabaseLog(duckdb::DatabaseInstance &database) : manager(database.GetLogManager()) {
        manager.RegisterLogType(duckdb::make_uniq<duckdb::LogType>(LOG_TYPE, duckdb::LogLevel::LOG_INFO));
    }

    void AdoptThisThread() const { sink.AdoptThisThread(); }

private:
    void Write(const LogEntry &entry) {
        // DuckDB's own shell prints warnings among a query's rows, where those of background work do not belong.
        const bool is_warning = manager.GetConfig().storage != "shell_log_storage";
        const auto level = is_warning ? duckdb::LogLevel::LOG_WARNING : duckdb::LogLevel::LOG_INFO;
        auto &logger = manager.GlobalLogger();
        if (!logger.ShouldLog(LOG_TYPE, level)) {
            return;
        }
        auto text = HideCredentials(std::string(entry.message));
        if (entry.cause) {
            text += ": " + ErrorText(*entry.cause);
        }
        if (IsNews(text)) {
            logger.WriteLog(LOG_TYPE, level, ValidUtf8(std::move(text)));
        }
    }

    bool IsNews(const std::string &failure) {
        const auto now = std::chrono::steady_clock::now();
        if (now >= forget_at || recent_failures.size() >= MAX_REMEMBERED) {
            recent_failures.clear();
            forget_at = now + REPEAT_INTERVAL;
        }
        return recent_failures.insert(failure).second;
    }

    duckdb::LogManager &manager;
    std::set<std::string> recent_failures;
    std::chrono::steady_clock::time_point forget_at;
    const LogSink sink{[this](const LogEntry &entry) { Write(entry); }};
};

} // namespace

void ConnectLog(duckdb::DatabaseInstance &database) {
    InstanceState<DatabaseLog>(database);
}

void LogThreadTo(duckdb::DatabaseInstance &database) {
    InstanceState<DatabaseLog>(database)->AdoptThisThread();
}

} // namespace stoker
