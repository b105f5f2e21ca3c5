#include "tools/shell/progress_bar.hpp"

#include "tools/shell/terminal.hpp"

#include <duckdb.hpp>
#include <duckdb/common/progress_bar/progress_bar_display.hpp>

namespace stoker::shell {
namespace {

constexpr int DELAY_MS = 500;
constexpr size_t MAX_CELLS = 40;
constexpr size_t LABEL_WIDTH = 20;

//! DuckDB's own bar writes to standard output, among the rows, and stays there after an error.
//! DuckDB makes one for each statement, and calls it on the thread that runs the statement.
class ProgressBar final : public duckdb::ProgressBarDisplay {
public:
    static inline ProgressBar *current = nullptr;

    ProgressBar() { current = this; }
    ~ProgressBar() override {
        Finish();
        if (current == this) {
            current = nullptr;
        }
    }

    void Update(double percentage) override {
        if (finished) {
            return;
        }
        const auto percent = static_cast<size_t>(std::clamp(percentage, 0.0, 100.0));
        const size_t cells = std::clamp(TerminalWidth(stderr), LABEL_WIDTH, LABEL_WIDTH + MAX_CELLS) - LABEL_WIDTH;
        const size_t filled = cells * percent / 100;
        const auto elapsed = std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - started);
        auto line =
            fmt::format("\r{:3}% ▕{:█<{}}{:{}}▏ {} s", percent, "", filled, "", cells - filled, elapsed.count());
        if (line != drawn) {
            PrintDiagnostic(line);
            drawn = std::move(line);
        }
    }

    void Finish() override {
        if (!std::exchange(finished, true) && !drawn.empty()) {
            PrintDiagnostic("\r\x1b[K");
        }
    }

private:
    std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
    std::string drawn;
    bool finished = false;
};

} // namespace

void ShowProgress(duckdb::ClientContext &context) {
    auto &config = duckdb::ClientConfig::GetConfig(context);
    config.enable_progress_bar = true;
    config.wait_time = DELAY_MS;
    config.display_create_func = [] { return duckdb::make_uniq_base<duckdb::ProgressBarDisplay, ProgressBar>(); };
}

void HideProgress() {
    if (ProgressBar::current) {
        ProgressBar::current->Finish();
    }
}

} // namespace stoker::shell
