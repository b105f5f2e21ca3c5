#include "executor/cache/file_names.hpp"

#include "common/sql_text.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace stoker {
namespace {

constexpr std::string_view UUID_SHAPE = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

bool StartsWithUuid(std::string_view text) {
    return std::ranges::equal(text.substr(0, UUID_SHAPE.size()), UUID_SHAPE, [](char found, char wanted) {
        return wanted == '-' ? found == '-' : (found >= '0' && found <= '9') || (found >= 'a' && found <= 'f');
    });
}

bool IsAnyOf(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

bool IsSignature(std::string_view key) {
    return IsAnyOf(key, {"x-amz-signature", "x-goog-signature", "signature", "sig"});
}

//! Of S3 and CloudFront, Google Cloud Storage, and Azure. Many are common words, which may name the file in a URL that
//! is not signed.
bool GoesWithSignature(std::string_view key) {
    return IsSignature(key) ||
           IsAnyOf(key, {"x-amz-algorithm", "x-amz-credential", "x-amz-date", "x-amz-expires", "x-amz-signedheaders",
                         "x-amz-security-token", "x-amz-content-sha256", "awsaccesskeyid", "expires", "policy",
                         "key-pair-id"}) ||
           IsAnyOf(key, {"x-goog-algorithm", "x-goog-credential", "x-goog-date", "x-goog-expires",
                         "x-goog-signedheaders", "googleaccessid"}) ||
           IsAnyOf(key, {"sv",  "ss",    "srt",   "sr",  "sp",  "st",  "se",  "si",    "sip",   "spr",
                         "sdd", "skoid", "sktid", "skt", "ske", "sks", "skv", "saoid", "suoid", "scid"});
}

//! httpfs takes these from an S3 path.
bool IsS3Credential(std::string_view key) {
    return IsAnyOf(key, {"s3_access_key_id", "s3_secret_access_key", "s3_session_token"});
}

std::string KeyIn(std::string_view parameter) {
    return FoldCase(parameter.substr(0, parameter.find('=')));
}

} // namespace

std::string_view BaseName(std::string_view path) {
    if (path.find("://") != std::string_view::npos) {
        path = path.substr(0, path.find('?'));
    }
    return path.substr(path.rfind('/') + 1);
}

bool HasUuidInName(std::string_view path) {
    for (auto rest = BaseName(path); rest.size() >= UUID_SHAPE.size(); rest.remove_prefix(1)) {
        if (StartsWithUuid(rest)) {
            return true;
        }
    }
    return false;
}

bool IsNamedByDuckLake(std::string_view path) {
    constexpr std::string_view PREFIX = "ducklake-";
    const auto name = BaseName(path);
    return name.starts_with(PREFIX) && StartsWithUuid(name.substr(PREFIX.size())) &&
           IsAnyOf(name.substr(PREFIX.size() + UUID_SHAPE.size()), {".parquet", "-delete.parquet", "-delete.puffin"});
}

std::string WithoutSignature(std::string_view path) {
    const auto query = path.find('?');
    if (query == std::string_view::npos || path.find("://") == std::string_view::npos) {
        return std::string(path);
    }
    std::vector<std::string_view> parameters;
    for (auto begin = query + 1; begin <= path.size(); begin += parameters.back().size() + 1) {
        parameters.push_back(path.substr(begin, path.find('&', begin) - begin));
    }
    const bool is_signed = path.starts_with("http") && std::ranges::any_of(parameters, IsSignature, KeyIn);
    std::string kept(path.substr(0, query));
    char separator = '?';
    for (const auto parameter : parameters) {
        if (const auto key = KeyIn(parameter); is_signed ? !GoesWithSignature(key) : !IsS3Credential(key)) {
            kept += std::exchange(separator, '&');
            kept += parameter;
        }
    }
    return kept;
}

std::string UnquotedTag(std::string tag) {
    std::erase(tag, '"');
    return tag;
}

} // namespace stoker
