#pragma once

// Stoker's public C++ API, installed as <stoker/engine.hpp>. It needs only the standard library.

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#define STOKER_API __attribute__((visibility("default")))

namespace duckdb {
class Connection;
} // namespace duckdb

namespace stoker {

//! Every failure that this API reports. The message is the one that the shell would print.
class STOKER_API Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

//! A whole result, as text. For typed or streamed results, use Connection::Native().
struct STOKER_API Result {
    //! NULL is an empty optional.
    using Row = std::vector<std::optional<std::string>>;

    //! Empty if the statement is not a query.
    std::vector<std::string> columns;
    std::vector<Row> rows;
    //! How many rows an INSERT, UPDATE, DELETE, MERGE or COPY wrote.
    uint64_t changed_rows = 0;

    //! Throws unless there is exactly one row of one column, and it is not NULL.
    [[nodiscard]] std::string Value() const;
};

//! One session, with its own transaction, search path and compute group. It keeps the database open.
class STOKER_API Connection {
public:
    Connection(Connection &&) noexcept;
    Connection &operator=(Connection &&) noexcept;
    ~Connection();

    //! Runs statements, ours or DuckDB's, until one fails. Returns the last query's result, or else the last one's.
    Result Query(const std::string &sql);

    //! Makes the running statement fail. It may be called from any thread.
    void Interrupt();

    //! The same session as DuckDB's own class, for prepared statements, appenders and streaming. Include <duckdb.hpp>.
    [[nodiscard]] duckdb::Connection &Native();

private:
    friend class Engine;
    explicit Connection(std::unique_ptr<duckdb::Connection> native);

    std::unique_ptr<duckdb::Connection> native;
};

struct EngineOptions {
    using Time = std::chrono::sys_time<std::chrono::microseconds>;

    //! A DuckDB file, which is created if it is missing. Empty means in memory.
    std::string database;
    //! DuckDB's and Stoker's settings by name, such as {"threads", "4"} or {"access_mode", "read_only"}.
    std::map<std::string, std::string> settings;
    //! Where httpfs, ducklake and DuckDB's other extensions are. Empty means `extensions` beside libduckdb.so.
    std::string extension_directory;
    //! For tests: Stoker's clock starts here, and only Engine::AdvanceClock moves it. DuckDB's now() is not affected.
    std::optional<Time> manual_clock;
};

//! A DuckDB database with Stoker loaded. Background work runs until it and all its connections are destroyed.
//! Thread-safe, though calls of Query share one session and so take turns.
class STOKER_API Engine {
public:
    explicit Engine(const EngineOptions &options = {});
    Engine(Engine &&) noexcept;
    Engine &operator=(Engine &&) noexcept;
    ~Engine();

    [[nodiscard]] Connection Connect();

    //! Connection::Query, in a session that the engine keeps.
    Result Query(const std::string &sql);

    //! Waits until every commit so far has been seen, and no background task is running or can start.
    void WaitUntilIdle();

    //! The time on Stoker's clock.
    [[nodiscard]] EngineOptions::Time Now() const;

    //! Moves a manual clock forward in one jump, and does not wait for the work that falls due.
    void AdvanceClock(std::chrono::microseconds span);
    //! The same to any time. Going back is a corrected calendar, and shortens no delay.
    void SetClock(EngineOptions::Time time);

    //! Such as "0.1.0".
    [[nodiscard]] static std::string Version();

private:
    struct State;
    std::unique_ptr<State> state;
};

} // namespace stoker
