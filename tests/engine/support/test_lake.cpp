#include "tests/engine/support/test_lake.hpp"

#include "common/sql_text.hpp"

#include <fmt/format.h>

namespace stoker::testing {

TestLake::TestLake(const std::map<std::string, std::string> &settings)
    : options(TestOptions(directory / "test.duckdb")) {
    for (const auto &[name, value] : settings) {
        options.settings[name] = value;
    }
    Open();
}

Result TestLake::Run(const std::string &sql) {
    auto result = engine->Query(sql);
    engine->WaitUntilIdle();
    return result;
}

void TestLake::Advance(std::chrono::microseconds span) {
    engine->AdvanceClock(span);
    engine->WaitUntilIdle();
}

void TestLake::Restart() {
    options.manual_clock = engine->Now();
    engine.reset();
    Open();
}

void TestLake::Open() {
    engine.emplace(options);
    Run(fmt::format("ATTACH {} AS lake (DATA_PATH {}, DATA_INLINING_ROW_LIMIT 0)",
                    QuoteString("ducklake:" + directory / "lake.ducklake"), QuoteString(directory / "lake_files")));
}

} // namespace stoker::testing
