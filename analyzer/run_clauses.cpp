#include "analyzer/run_clauses.hpp"

#include "analyzer/options.hpp"
#include "catalog/catalog_snapshot.hpp"
#include "catalog/pools/pool_definition.hpp"
#include "common/sql_text.hpp"

#include <fmt/ranges.h>

namespace stoker {
namespace {

constexpr int64_t MAX_RETRIES = 1'000'000;
constexpr int64_t MAX_BACKOFF_MS = std::chrono::milliseconds(std::chrono::days(1)).count();

void ApplyPool(const RunTerms &terms, const ast::PoolClause &clause, const CatalogSnapshot &catalog) {
    const auto &pool = RequirePool(catalog, clause.name);
    terms.pool = pool.name;
    if (clause.slots) {
        terms.slots = static_cast<uint32_t>(ReadInteger("SLOTS", *clause.slots, 1, MAX_POOL_SLOTS));
    }
    if (clause.priority) {
        terms.priority = static_cast<int32_t>(ReadInteger("PRIORITY", *clause.priority, -MAX_PRIORITY, MAX_PRIORITY));
    }
    CheckSlots(pool, terms.slots, clause.slots ? clause.slots->span : clause.name.span);
}

void ApplySettings(RetryPolicy &retry, const std::vector<ast::Option> &settings) {
    const Options options(
        settings, {"refresh_retries", "refresh_retry_initial_backoff_ms", "refresh_retry_max_backoff_ms"}, "setting");
    const auto backoff = [&](std::string_view name, std::chrono::milliseconds unchanged) {
        return std::chrono::milliseconds(options.Integer(name, 1, MAX_BACKOFF_MS).value_or(unchanged.count()));
    };
    retry.retries = options.Integer("refresh_retries", RetryPolicy::UNLIMITED, MAX_RETRIES).value_or(retry.retries);
    retry.initial_backoff = backoff("refresh_retry_initial_backoff_ms", retry.initial_backoff);
    retry.max_backoff = backoff("refresh_retry_max_backoff_ms", retry.max_backoff);
}

std::string SettingsSql(const RetryPolicy &retry) {
    const RetryPolicy defaults;
    std::vector<std::string> settings;
    const auto add = [&](std::string_view name, int64_t value, int64_t default_value) {
        if (value != default_value) {
            settings.push_back(fmt::format("{} = {}", name, value));
        }
    };
    add("refresh_retries", retry.retries, defaults.retries);
    add("refresh_retry_initial_backoff_ms", retry.initial_backoff.count(), defaults.initial_backoff.count());
    add("refresh_retry_max_backoff_ms", retry.max_backoff.count(), defaults.max_backoff.count());
    return settings.empty() ? "" : fmt::format("SETTINGS {}", fmt::join(settings, ", "));
}

} // namespace

void ApplyRunClauses(const RunTerms &terms, const ast::RefreshClause &clause, const CatalogSnapshot &catalog) {
    if (clause.pool) {
        ApplyPool(terms, *clause.pool, catalog);
    }
    ApplySettings(terms.retry, clause.settings);
}

std::string RunClausesSql(const CatalogSnapshot &catalog, const std::string &pool, uint32_t slots, int32_t priority,
                          const RetryPolicy &retry) {
    // The pool may have been narrowed since, and would now refuse so many.
    if (const auto *defined = catalog.FindPool(pool); defined && defined->WidestLimit() > 0) {
        slots = std::min(slots, defined->WidestLimit());
    }
    const bool names_pool = pool != DEFAULT_POOL || slots != 1 || priority != 0;
    std::vector<std::string> parts = {names_pool ? "WITH EXECUTION POOL " + QuoteNameIfNeeded(pool) : "",
                                      slots == 1 ? "" : fmt::format("SLOTS {}", slots),
                                      priority == 0 ? "" : fmt::format("PRIORITY {}", priority), SettingsSql(retry)};
    std::erase(parts, "");
    return fmt::format("{}", fmt::join(parts, " "));
}

} // namespace stoker
