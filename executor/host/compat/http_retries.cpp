#include "executor/host/compat/http_retries.hpp"

#include <duckdb/logging/log_manager.hpp>
#include <duckdb/logging/logger.hpp>
#include <duckdb/main/client_context.hpp>

#include <string_view>

namespace stoker {

namespace {

class StoppingLogger final : public duckdb::Logger {
public:
    StoppingLogger(duckdb::LogManager &manager, duckdb::shared_ptr<duckdb::Logger> wrapped,
                   std::function<bool()> is_stopped)
        : Logger(manager), wrapped(std::move(wrapped)), is_stopped(std::move(is_stopped)) {}

    bool ShouldLog(const char *type, duckdb::LogLevel level) override {
        if (std::string_view(type) == duckdb::HTTPLogType::NAME && is_stopped()) {
            throw duckdb::InterruptException();
        }
        return wrapped->ShouldLog(type, level);
    }
    void Flush() override { wrapped->Flush(); }
    bool IsThreadSafe() override { return wrapped->IsThreadSafe(); }
    const duckdb::LogConfig &GetConfig() const override { return wrapped->GetConfig(); }

    const duckdb::shared_ptr<duckdb::Logger> wrapped;

private:
    void WriteLogInternal(const char *type, duckdb::LogLevel level, const char *message) override {
        wrapped->WriteLog(type, level, message);
    }

    const std::function<bool()> is_stopped;
};

} // namespace

void RefuseHttpRequestsOnce(duckdb::ClientContext &context, std::function<bool()> is_stopped) {
    const auto &logger = *context.logger;
    auto own =
        typeid(logger) == typeid(StoppingLogger) ? static_cast<const StoppingLogger &>(logger).wrapped : context.logger;
    context.logger = duckdb::make_shared_ptr<StoppingLogger>(duckdb::LogManager::Get(context), std::move(own),
                                                             std::move(is_stopped));
}

} // namespace stoker
