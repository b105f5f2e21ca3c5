#include "executor/host/compat/parser_overrides.hpp"

#include <duckdb/main/database.hpp>
#include <duckdb/main/extension_callback_manager.hpp>
#include <duckdb/planner/extension_callback.hpp>

namespace stoker {

namespace {

struct StrictOnlyParser final : duckdb::ParserExtensionInfo {
    static duckdb::ParserOverrideResult Parse(duckdb::ParserExtensionInfo *info, const std::string &text,
                                              duckdb::ParserOptions &options) {
        const auto &original = static_cast<StrictOnlyParser &>(*info).original;
        return options.parser_override_setting == duckdb::AllowParserOverride::STRICT_OVERRIDE
                   ? original.parser_override(original.parser_info.get(), text, options)
                   : duckdb::ParserOverrideResult();
    }

    duckdb::ParserExtension original;
};

void WrapOthers(duckdb::DatabaseInstance &database, duckdb::parser_override_function_t own) {
    for (const auto &extension : duckdb::ExtensionCallbackManager::Get(database).ParserExtensions()) {
        const bool is_awake = extension.parser_override && extension.parser_override != own &&
                              extension.parser_override != StrictOnlyParser::Parse;
        if (is_awake && !extension.parse_function) {
            auto wrapper = duckdb::make_shared_ptr<StrictOnlyParser>();
            wrapper->original = extension;
            auto &entry = const_cast<duckdb::ParserExtension &>(extension);
            entry.parser_info = std::move(wrapper);
            entry.parser_override = StrictOnlyParser::Parse;
        }
    }
}

struct LateAutocomplete final : duckdb::ExtensionCallback {
    explicit LateAutocomplete(duckdb::parser_override_function_t own) : own(own) {}

    void OnExtensionLoaded(duckdb::DatabaseInstance &database, const std::string &name) override {
        if (name == "autocomplete") {
            WrapOthers(database, own);
        }
    }

    duckdb::parser_override_function_t own;
};

} // namespace

void KeepOtherOverridesAsleep(duckdb::DatabaseInstance &database, duckdb::parser_override_function_t own) {
    WrapOthers(database, own);
    duckdb::ExtensionCallback::Register(database.config, duckdb::make_shared_ptr<LateAutocomplete>(own));
}

} // namespace stoker
