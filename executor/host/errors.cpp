#include "executor/host/errors.hpp"

#include "common/sql_text.hpp"

#include <duckdb/common/error_data.hpp>

#include <array>
#include <span>

namespace stoker {

namespace {

constexpr std::string_view HIDDEN = "***";

bool EndsWithAny(std::string_view text, std::span<const std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) {
        return text.size() >= ending.size() && EqualsIgnoringCase(text.substr(text.size() - ending.size()), ending);
    });
}

//! Only in a URL's query does `&` end a value: a password in a connection string may hold one.
size_t EndOfValue(const std::string &text, size_t begin, bool is_in_query) {
    if (begin == text.size() || (text[begin] != '\'' && text[begin] != '"')) {
        return std::min(text.find_first_of(is_in_query ? " \t\r\n\"'&" : " \t\r\n\"'", begin), text.size());
    }
    size_t end = begin + 1;
    while (end < text.size() && text[end] != text[begin]) {
        end += text[end] == '\\' ? 2 : 1;
    }
    return std::min(end + 1, text.size());
}

//! `password=x` in a connection string, and the keys and signatures that a URL can carry.
void HideKeyedValues(std::string &text) {
    constexpr auto OF_SIGNED_URLS = std::to_array<std::string_view>({"key_id", "credential", "signature", "sig"});
    for (size_t equals = text.find('='); equals != std::string::npos; equals = text.find('=', equals + 1)) {
        const auto before = std::string_view(text).substr(0, text.find_last_not_of(" =", equals) + 1);
        if (NamesCredential(before) || EndsWithAny(before, OF_SIGNED_URLS)) {
            const size_t begin = std::min(text.find_first_not_of(' ', equals + 1), text.size());
            const size_t separator = before.find_last_of("?&; \t\r\n");
            const bool is_in_query =
                separator != std::string::npos && (text[separator] == '?' || text[separator] == '&');
            text.replace(begin, EndOfValue(text, begin, is_in_query) - begin, HIDDEN);
        }
    }
}

//! `scheme://user:password@host`
void HideUrlPasswords(std::string &text) {
    for (size_t scheme = text.find("://"); scheme != std::string::npos; scheme = text.find("://", scheme + 1)) {
        const size_t begin = scheme + 3;
        const auto authority = std::string_view(text).substr(begin, text.find_first_of("/ \t\r\n\"", begin) - begin);
        const size_t colon = authority.find(':');
        const size_t at = authority.rfind('@');
        if (at != std::string::npos && colon < at) {
            text.replace(begin + colon + 1, at - colon - 1, HIDDEN);
        }
    }
}

} // namespace

std::string ErrorText(const std::exception &error) {
    const duckdb::ErrorData data(error);
    std::string text = data.Type() == duckdb::ExceptionType::INVALID ? data.RawMessage() : data.Message();
    text = text.substr(0, text.find("\n\nLINE "));
    text.erase(text.find_last_not_of(" \n") + 1);
    return HideCredentials(std::move(text));
}

bool NamesCredential(std::string_view name) {
    constexpr auto ENDINGS =
        std::to_array<std::string_view>({"password", "passwd", "passphrase", "secret", "token", "access_key",
                                         "encryption_key", "accountkey", "account_key", "apikey", "api_key"});
    return EndsWithAny(name, ENDINGS);
}

std::string HideCredentials(std::string text) {
    HideKeyedValues(text);
    HideUrlPasswords(text);
    return text;
}

bool IsInterrupt(const std::exception &error) {
    return duckdb::ErrorData(error).Type() == duckdb::ExceptionType::INTERRUPT;
}

bool IsConflict(const std::exception &error) {
    // None of DuckDB, DuckLake, PostgreSQL and SQLite reaches us with a code for it.
    constexpr std::array<std::string_view, 7> SIGNS = {
        "transaction conflict", "write-write conflict", "conflict on ",       "could not serialize access",
        "deadlock detected",    "database is locked",   "maximum retry count"};
    const duckdb::ErrorData data(error);
    const auto message = FoldCase(data.RawMessage());
    // A failed cast quotes the user's own data.
    return data.Type() != duckdb::ExceptionType::CONVERSION &&
           std::ranges::any_of(SIGNS, [&](std::string_view sign) { return message.find(sign) != std::string::npos; });
}

} // namespace stoker
