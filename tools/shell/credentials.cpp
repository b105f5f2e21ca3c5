#include "tools/shell/credentials.hpp"

#include "common/sql_text.hpp"

#include <algorithm>
#include <array>

namespace stoker::shell {
namespace {

constexpr std::array MARKERS{"secret",
                             "password",
                             "passwd",
                             "passphrase",
                             "token",
                             "key_id",
                             "access_key",
                             "accountkey",
                             "account_key",
                             "encryption_key",
                             "parquet_key",
                             "authorization",
                             "connection_string",
                             "signature=",
                             "sig="};

//! As in `postgres://user:password@host`.
bool HasUrlWithUser(std::string_view text) {
    for (size_t scheme_end = text.find("://"); scheme_end != std::string_view::npos;
         scheme_end = text.find("://", scheme_end + 1)) {
        const size_t end = text.find_first_of("@/' \n", scheme_end + 3);
        if (end != std::string_view::npos && text[end] == '@') {
            return true;
        }
    }
    return false;
}

} // namespace

bool MayHoldCredential(std::string_view sql) {
    const auto text = FoldCase(sql);
    return HasUrlWithUser(text) ||
           std::ranges::any_of(MARKERS, [&](const char *marker) { return text.find(marker) != std::string::npos; });
}

} // namespace stoker::shell
