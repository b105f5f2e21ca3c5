#include "executor/cache/files/endpoint.hpp"

#include <duckdb/common/string_util.hpp>
#include <duckdb/main/secret/secret.hpp>

#include <array>

namespace stoker {
namespace {

bool HasScheme(const std::string &path, std::initializer_list<std::string_view> schemes) {
    return std::ranges::find(schemes, std::string_view(path).substr(0, path.find("://"))) != schemes.end();
}

std::string Read(duckdb::KeyValueSecretReader &secret, const char *key, const char *setting) {
    std::string value;
    secret.TryGetSecretKeyOrSetting(key, setting, value);
    return value;
}

} // namespace

std::string EndpointOf(duckdb::FileOpener &opener, const std::string &path) {
    duckdb::FileOpenerInfo info{path};
    if (HasScheme(path, {"s3", "s3a", "s3n", "gcs", "gs", "r2"})) {
        std::array types{"s3", "r2", "gcs", "aws"};
        duckdb::KeyValueSecretReader secret(opener, info, types.data(), types.size());
        return Read(secret, "endpoint", "s3_endpoint");
    }
    if (!HasScheme(path, {"az", "azure", "abfs", "abfss"})) {
        return "";
    }
    duckdb::KeyValueSecretReader secret(opener, info, "azure");
    auto endpoint =
        Read(secret, "account_name", "azure_account_name") + "." + Read(secret, "endpoint", "azure_endpoint");
    for (const auto &part :
         duckdb::StringUtil::Split(Read(secret, "connection_string", "azure_storage_connection_string"), ';')) {
        if (const auto key = part.substr(0, part.find('=')); key == "AccountName" || key.find("Endpoint") != key.npos) {
            endpoint += ";" + part;
        }
    }
    return endpoint;
}

} // namespace stoker
