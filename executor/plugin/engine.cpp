#include "executor/plugin/engine.hpp"

#include "common/sql_text.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/runtime/runtime.hpp"
#include "executor/scheduler/clock.hpp"

#include <duckdb.hpp>
#include <duckdb/main/database_file_path_manager.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/extension_manager.hpp>

#include <dlfcn.h>

namespace stoker {
namespace {

constexpr const char *LOCK_SETTING = "lock_configuration";
constexpr const char *USER_EXTENSION_DIRECTORY = "~/.duckdb/extensions";

std::optional<std::filesystem::path> BundledExtensionDirectory() {
    // The version string lies in DuckDB's library, whereas a function's address may be that of a stub in our own file.
    Dl_info library{};
    if (dladdr(duckdb::DuckDB::LibraryVersion(), &library) == 0) {
        return std::nullopt;
    }
    const auto directory = std::filesystem::absolute(library.dli_fname).parent_path() / "extensions";
    std::error_code error;
    return std::filesystem::is_directory(directory, error) ? std::optional(directory) : std::nullopt;
}

//! DuckDB knows these before it opens. The others come with an extension, and the lock must follow those.
bool AppliesBeforeOpening(const std::string &setting) {
    return duckdb::DBConfig::GetOptionByName(setting) && !EqualsIgnoringCase(setting, LOCK_SETTING);
}

duckdb::DuckDB OpenDatabase(const EngineOptions &options) {
    // File locks belong to a process, so they would let two engines write one file.
    static const auto open_files = duckdb::make_shared_ptr<duckdb::DatabaseFilePathManager>();
    duckdb::DBConfig config;
    config.path_manager = open_files;
    if (!options.extension_directory.empty()) {
        config.SetOptionByName("extension_directory", options.extension_directory);
    } else if (const auto bundled = BundledExtensionDirectory()) {
        // DuckDB downloads what the first directory lacks, so ours comes first.
        config.options.extension_directories = {bundled->string(), USER_EXTENSION_DIRECTORY};
    }
    for (const auto &[name, value] : options.settings) {
        if (AppliesBeforeOpening(name)) {
            config.SetOptionByName(name, value);
        }
    }
    return duckdb::DuckDB(options.database.empty() ? nullptr : options.database.c_str(), &config);
}

//! As DuckDB::LoadStaticExtension, which has no way to pass a clock.
void LoadStatically(duckdb::DatabaseInstance &database, std::shared_ptr<Clock> clock) {
    const auto load = duckdb::ExtensionManager::Get(database).BeginLoad("stoker");
    duckdb::ExtensionLoader loader(*load);
    LoadStoker(loader, std::move(clock));
    duckdb::ExtensionInstallInfo installed;
    installed.mode = duckdb::ExtensionInstallMode::STATICALLY_LINKED;
    installed.version = "v" STOKER_VERSION;
    load->FinishLoad(installed);
}

void ApplyRemainingSettings(Connection &connection, const std::map<std::string, std::string> &settings) {
    std::vector<std::pair<std::string, std::string>> ordered(settings.begin(), settings.end());
    std::ranges::stable_partition(ordered,
                                  [](const auto &entry) { return !EqualsIgnoringCase(entry.first, LOCK_SETTING); });
    for (const auto &[name, value] : ordered) {
        if (!AppliesBeforeOpening(name)) {
            connection.Query(fmt::format("SET GLOBAL {} = {}", QuoteName(name), QuoteString(value)));
        }
    }
}

//! DuckDB's exceptions hold JSON, and a program without DuckDB's headers could not name their types.
template <class Body>
auto TranslateErrors(const Body &body) {
    try {
        return body();
    } catch (const Error &) {
        throw;
    } catch (const std::exception &error) {
        throw Error(duckdb::ErrorData(error).Message());
    }
}

} // namespace

struct Engine::State {
    std::shared_ptr<FakeClock> manual_clock;
    duckdb::DuckDB database;
    std::optional<Connection> connection;
};

Engine::Engine(const EngineOptions &options) {
    TranslateErrors([&] {
        auto clock = options.manual_clock ? std::make_shared<FakeClock>(*options.manual_clock) : nullptr;
        state = std::make_unique<State>(clock, OpenDatabase(options));
        LoadStatically(*state->database.instance, std::move(clock));
        state->connection = Connect();
        ApplyRemainingSettings(*state->connection, options.settings);
    });
}

Engine::Engine(Engine &&) noexcept = default;
Engine &Engine::operator=(Engine &&) noexcept = default;
Engine::~Engine() = default;

Connection Engine::Connect() {
    return TranslateErrors([&] { return Connection(std::make_unique<duckdb::Connection>(state->database)); });
}

Result Engine::Query(const std::string &sql) {
    return state->connection->Query(sql);
}

void Engine::WaitUntilIdle() {
    TranslateErrors([&] { RuntimeOf(*state->connection->Native().context)->WaitUntilIdle(); });
}

EngineOptions::Time Engine::Now() const {
    return state->manual_clock ? state->manual_clock->Now() : SystemClock().Now();
}

void Engine::AdvanceClock(std::chrono::microseconds span) {
    if (span.count() < 0) {
        throw Error("the clock only moves forward");
    }
    SetClock(Now() + span);
}

void Engine::SetClock(EngineOptions::Time time) {
    if (!state->manual_clock) {
        throw Error("this engine runs on the system's clock. Set EngineOptions::manual_clock to move time yourself");
    }
    state->manual_clock->Set(time);
}

std::string Engine::Version() {
    return STOKER_VERSION;
}

} // namespace stoker
