#include "parser/escapes.hpp"

#include <boost/locale/utf.hpp>

#include <charconv>
#include <iterator>

namespace stoker {
namespace {

namespace utf = boost::locale::utf;
using Utf8 = utf::utf_traits<char>;

//! Takes up to `max_digits` from the front of `text`.
std::optional<uint32_t> TakeNumber(std::string_view &text, size_t max_digits, int base) {
    const auto digits = text.substr(0, max_digits);
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    text.remove_prefix(static_cast<size_t>(end - digits.data()));
    return error == std::errc() ? std::optional(number) : std::nullopt;
}

//! `rest` begins after the backslash.
void TakeEscape(std::string_view &rest, std::string &result) {
    if (const auto byte = TakeNumber(rest, 3, 8)) {
        result += static_cast<char>(*byte);
        return;
    }
    const char letter = rest.front();
    rest.remove_prefix(1);
    if (letter == 'x') {
        result += static_cast<char>(TakeNumber(rest, 2, 16).value_or('x'));
    } else if (letter == 'u' || letter == 'U') {
        // A bad one becomes a zero byte, which the caller refuses.
        const auto code_point = TakeNumber(rest, letter == 'u' ? 4 : 8, 16).value_or(0);
        Utf8::encode(utf::is_valid_codepoint(code_point) ? code_point : 0, std::back_inserter(result));
    } else {
        const size_t control = std::string_view("bfnrt").find(letter);
        result += control == std::string_view::npos ? letter : "\b\f\n\r\t"[control];
    }
}

} // namespace

std::string Unescape(std::string_view quoted, bool with_escapes) {
    std::string result;
    for (auto rest = quoted.substr(1, quoted.size() - 2); !rest.empty();) {
        const char byte = rest.front();
        rest.remove_prefix(byte == quoted.front() ? 2 : 1);
        if (with_escapes && byte == '\\') {
            TakeEscape(rest, result);
        } else {
            result += byte;
        }
    }
    return result;
}

std::optional<size_t> FindInvalidCharacter(std::string_view text) {
    for (auto next = text.begin(); next != text.end();) {
        const auto offset = static_cast<size_t>(next - text.begin());
        const auto code_point = Utf8::decode(next, text.end());
        if (code_point == 0 || code_point == utf::illegal || code_point == utf::incomplete) {
            return offset;
        }
    }
    return std::nullopt;
}

} // namespace stoker
