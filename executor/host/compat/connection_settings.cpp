#include "executor/host/compat/connection_settings.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/extension_helper.hpp>
#include <xxhash.h>

#include <array>

namespace stoker {

namespace {

constexpr std::array<std::string_view, 15> NAME_PREFIXES = {"s3_",
                                                            "azure_",
                                                            "gcs_",
                                                            "hf_",
                                                            "http",
                                                            "ca_cert_file",
                                                            "enable_curl_",
                                                            "enable_server_cert_",
                                                            "enable_global_s3_",
                                                            "merge_http_secret_",
                                                            "force_download",
                                                            "auto_fallback_to_full_download",
                                                            "allow_asterisks_in_http_paths",
                                                            "unsafe_disable_etag_checks",
                                                            "pg_oauth_token"};
constexpr std::array HOST_SETTINGS = {"s3_endpoint", "azure_endpoint", "azure_account_name",
                                      "azure_storage_connection_string"};

constexpr const char *ENDPOINT = "s3_endpoint";
//! No URL can hold it, so nothing is sent or looked up. It shows in the error.
constexpr const char *NO_ENDPOINT = "[no session has SET the s3_endpoint that this was created with]";

uint64_t DigestOf(const duckdb::Value &value) {
    const auto text = value.ToString();
    return XXH3_64bits(text.data(), text.size());
}

//! Each one that a loaded extension has added, with its place in a session's settings.
std::map<std::string, duckdb::idx_t> KnownSettings(duckdb::ClientContext &context) {
    std::map<std::string, duckdb::idx_t> known;
    for (const auto &[name, option] : duckdb::DBConfig::GetConfig(context).GetExtensionSettings()) {
        if (std::ranges::any_of(NAME_PREFIXES, [&](std::string_view prefix) { return name.starts_with(prefix); })) {
            known[name] = option.setting_index.GetIndex();
        }
    }
    return known;
}

} // namespace

ConnectionSettings ConnectionSettings::Of(duckdb::ClientContext &context) {
    ConnectionSettings settings;
    for (const auto &[name, index] : KnownSettings(context)) {
        if (context.config.user_settings.IsSet(index)) {
            context.TryGetCurrentSetting(name, settings.values[name]);
        }
    }
    return settings;
}

void ConnectionSettings::ApplyTo(duckdb::ClientContext &context) const {
    for (const auto &[name, index] : KnownSettings(context)) {
        if (const auto value = values.find(name); value != values.end()) {
            context.config.user_settings.SetUserSetting(index, value->second);
        } else {
            context.config.user_settings.ClearSetting(index);
        }
    }
}

std::optional<uint64_t> ConnectionSettings::EndpointDigest() const {
    const auto endpoint = values.find(ENDPOINT);
    return endpoint == values.end() ? std::nullopt : std::optional(DigestOf(endpoint->second));
}

void ConnectionSettings::RequireEndpoint(uint64_t digest, duckdb::ClientContext &context) {
    if (duckdb::Value global; !context.db->TryGetCurrentSetting(ENDPOINT, global) || DigestOf(global) != digest) {
        // Else it would be loaded in the middle of the work, with no place for this setting until then.
        duckdb::ExtensionHelper::TryAutoLoadAvailableExtension(*context.db, "httpfs");
        values[ENDPOINT] = NO_ENDPOINT;
    }
}

std::map<std::string, std::string> ConnectionSettings::Hosts() const {
    std::map<std::string, std::string> hosts;
    for (const auto *name : HOST_SETTINGS) {
        if (const auto value = values.find(name); value != values.end()) {
            hosts[name] = value->second.ToString();
        }
    }
    return hosts;
}

} // namespace stoker
