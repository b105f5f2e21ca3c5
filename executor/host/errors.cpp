#include "executor/host/errors.hpp"

#include "common/sql_text.hpp"

#include <duckdb/common/error_data.hpp>

#include <array>

namespace stoker {

namespace {

constexpr std::string_view HIDDEN = "***";
//! What ends a value in a connection string or a URL.
constexpr std::string_view VALUE_ENDS = " \t\r\n&\"'";

size_t EndOfValue(const std::string &text, size_t begin) {
    if (begin == text.size() || text[begin] != '\'') {
        return std::min(text.find_first_of(VALUE_ENDS, begin), text.size());
    }
    size_t end = begin + 1;
    while (end < text.size() && text[end] != '\'') {
        end += text[end] == '\\' ? 2 : 1;
    }
    return std::min(end + 1, text.size());
}

//! `password=x` in a connection string, and the keys and signatures that a URL can carry.
void HideKeyedValues(std::string &text) {
    constexpr std::array<std::string_view, 8> KEYS = {"password", "passwd",     "token",     "access_key",
                                                      "key_id",   "credential", "signature", "sig"};
    for (size_t equals = text.find('='); equals != std::string::npos; equals = text.find('=', equals + 1)) {
        const auto before = std::string_view(text).substr(0, text.find_last_not_of(" =", equals) + 1);
        const bool is_secret = std::ranges::any_of(KEYS, [&](std::string_view key) {
            return before.size() >= key.size() && EqualsIgnoringCase(before.substr(before.size() - key.size()), key);
        });
        if (is_secret) {
            const size_t begin = std::min(text.find_first_not_of(' ', equals + 1), text.size());
            text.replace(begin, EndOfValue(text, begin) - begin, HIDDEN);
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
    const auto message = FoldCase(duckdb::ErrorData(error).RawMessage());
    return std::ranges::any_of(SIGNS, [&](std::string_view sign) { return message.find(sign) != std::string::npos; });
}

} // namespace stoker
