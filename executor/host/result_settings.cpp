#include "executor/host/result_settings.hpp"

#include "common/sql_text.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/config.hpp>

#include <algorithm>
#include <array>

namespace stoker {
namespace {

constexpr std::array BUILT_IN = {"default_collation",
                                 "default_null_order",
                                 "default_order",
                                 "deprecated_using_key_syntax",
                                 "disable_timestamptz_casts",
                                 "file_search_path",
                                 "ieee_floating_point_ops",
                                 "integer_division",
                                 "lambda_syntax",
                                 "old_implicit_casting",
                                 "order_by_non_integer_literal",
                                 "preserve_identifier_case",
                                 "scalar_subquery_error_on_multiple_rows"};
constexpr std::array OF_EXTENSIONS = {"Calendar", "binary_as_string", "sqlite_all_varchar", "pg_array_as_varchar"};

struct Setting {
    const char *name;
    duckdb::idx_t index;
    duckdb::Value default_value;
};

std::vector<Setting> SettingsOf(duckdb::ClientContext &context) {
    // DuckDB finds a setting by a linear search, which would be a tenth of a small refresh.
    static const auto built_in = [] {
        std::vector<Setting> settings;
        for (const auto *name : BUILT_IN) {
            const auto &option = *duckdb::DBConfig::GetOptionByName(name);
            const auto type = duckdb::DBConfig::ParseLogicalType(option.parameter_type);
            settings.push_back(
                {name, option.setting_idx.GetIndex(), duckdb::Value(option.default_value).DefaultCastAs(type)});
        }
        return settings;
    }();
    auto settings = built_in;
    for (const auto *name : OF_EXTENSIONS) {
        if (duckdb::ExtensionOption option; duckdb::DBConfig::GetConfig(context).TryGetExtensionOption(name, option)) {
            settings.push_back(
                {name, option.setting_index.GetIndex(), option.default_value.DefaultCastAs(option.type)});
        }
    }
    return settings;
}

} // namespace

ResultSettings ChangedResultSettings(duckdb::ClientContext &context) {
    ResultSettings changed;
    for (const auto &setting : SettingsOf(context)) {
        duckdb::Value value;
        if (context.TryGetCurrentUserSetting(setting.index, value) && !value.IsNull() &&
            value.ToString() != setting.default_value.ToString()) {
            changed[setting.name] = value.ToString();
        }
    }
    return changed;
}

void AdoptResultSettings(duckdb::ClientContext &context, const ResultSettings &settings, bool follows_globals) {
    // Not by SET, which lock_configuration refuses. Each value was checked when its session set it.
    auto &session = context.config.user_settings;
    for (const auto &setting : SettingsOf(context)) {
        if (const auto kept = settings.find(setting.name); kept != settings.end()) {
            session.SetUserSetting(setting.index,
                                   duckdb::Value(kept->second).DefaultCastAs(setting.default_value.type()));
        } else if (follows_globals) {
            session.ClearSetting(setting.index);
        } else {
            session.SetUserSetting(setting.index, setting.default_value);
        }
    }
}

bool IsResultSetting(const std::string &name) {
    const auto option = duckdb::DBConfig::GetOptionByName(name);
    const auto is_it = [&](std::string_view known) { return EqualsIgnoringCase(known, option ? option->name : name); };
    return std::ranges::any_of(BUILT_IN, is_it) || std::ranges::any_of(OF_EXTENSIONS, is_it);
}

} // namespace stoker
