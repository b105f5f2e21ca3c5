#pragma once

#include "executor/plugin/engine.hpp"
#include "tests/support/temporary_directory.hpp"
#include "tests/support/test_options.hpp"

namespace stoker::testing {

//! An engine on a database file in a temporary directory, with a local DuckLake attached as `lake`.
//! The lake inlines no rows, so every write makes a file.
class TestLake {
public:
    //! `settings` are added to those of TestOptions.
    explicit TestLake(const std::map<std::string, std::string> &settings = {});

    //! Runs `sql`, then waits for background work to settle. `engine->Query` does not wait.
    Result Run(const std::string &sql);
    //! Moves the manual clock, then waits for background work to settle.
    void Advance(std::chrono::microseconds span);
    //! Closes the database, opens it again and attaches the lake. Destroy your own connections first.
    void Restart();

    TemporaryDirectory directory;
    std::optional<Engine> engine;

private:
    void Open();

    EngineOptions options;
};

} // namespace stoker::testing
