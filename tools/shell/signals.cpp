#include "tools/shell/signals.hpp"

#include "executor/plugin/engine.hpp"

#include <duckdb.hpp>
#include <duckdb/main/client_context_state.hpp>

#include <array>
#include <atomic>
#include <csignal>
#include <poll.h>

namespace stoker::shell {
namespace {

constexpr std::array HANDLED{SIGINT, SIGTERM, SIGHUP};
constexpr int SIGNALS_TO_FORCE_EXIT = 3;

std::atomic<Connection *> target{nullptr};
std::atomic<int> pending{0};
std::atomic<int> unanswered{0};

void OnSignal(int number) {
    if (number != SIGINT || pending == 0) {
        pending = number;
    }
    if (++unanswered >= SIGNALS_TO_FORCE_EXIT) {
        std::signal(number, SIG_DFL);
        std::raise(number);
    } else if (auto *connection = target.load()) {
        // This only sets an atomic flag.
        connection->Interrupt();
    }
}

//! DuckDB forgets an interrupt that comes while it parses, and between the statements that it expands one into.
struct RepeatInterrupt final : duckdb::ClientContextState {
    void QueryBegin(duckdb::ClientContext &context) override {
        if (pending != 0) {
            context.Interrupt();
        }
    }
};

} // namespace

Signals::Signals(Connection &connection) {
    connection.Native().context->registered_state->GetOrCreate<RepeatInterrupt>("stoker_shell_signals");
    target = &connection;
    // Without SA_RESTART, so that a read from the terminal or a pipe ends.
    struct sigaction action{};
    action.sa_handler = OnSignal;
    for (const int number : HANDLED) {
        struct sigaction inherited{};
        sigaction(number, nullptr, &inherited);
        const bool under_nohup = number == SIGHUP && inherited.sa_handler == SIG_IGN;
        if (!under_nohup) {
            sigaction(number, &action, nullptr);
        }
    }
    std::signal(SIGPIPE, SIG_IGN);
}

// The handlers stay, so that a signal does not cut short the closing of the database.
Signals::~Signals() {
    target = nullptr;
}

int Signals::Pending() {
    return pending;
}

void Signals::ForgetInterrupt() {
    int expected = SIGINT;
    if (pending.compare_exchange_strong(expected, 0)) {
        unanswered = 0;
    }
}

bool Signals::Wait(std::chrono::milliseconds span) {
    if (pending == 0) {
        poll(nullptr, 0, static_cast<int>(span.count()));
    }
    return pending != 0;
}

} // namespace stoker::shell
