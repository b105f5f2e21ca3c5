#pragma once

#include "parser/ast/common.hpp"

#include <string_view>

namespace stoker {

// Everything here throws SqlError at the value at fault. `name` is what the message calls it. Ranges include both ends.

int64_t ReadInteger(std::string_view name, const ast::Value &value, int64_t min, int64_t max);
//! `true` or `false`, `on` or `off`, `1` or `0`.
bool ReadBoolean(std::string_view name, const ast::Value &value);
//! A span of fixed length, so months and years are refused.
Duration ReadDuration(std::string_view name, const ast::Value &value, Duration min, Duration max);
uint64_t ReadSize(std::string_view name, const ast::Value &value, uint64_t min_bytes, uint64_t max_bytes = INT64_MAX);
//! The one of `choices` that the value is, ignoring case.
std::string ReadChoice(std::string_view name, const ast::Value &value, const std::vector<std::string> &choices);

//! A statement's options, by name, ignoring case. Each getter returns nothing for an option that was not given.
class Options {
public:
    //! Refuses an option that is given twice or is not `known`. `noun` is "option", "property" or "setting".
    //! `options` must outlive this.
    Options(const std::vector<ast::Option> &options, const std::vector<std::string> &known,
            std::string_view noun = "option");

    [[nodiscard]] const ast::Option *Find(std::string_view name) const;

    [[nodiscard]] std::optional<int64_t> Integer(std::string_view name, int64_t min, int64_t max) const;
    [[nodiscard]] std::optional<bool> Boolean(std::string_view name) const;
    [[nodiscard]] std::optional<Duration> Span(std::string_view name, Duration min, Duration max) const;
    [[nodiscard]] std::optional<uint64_t> Size(std::string_view name, uint64_t min_bytes,
                                               uint64_t max_bytes = INT64_MAX) const;
    //! A size that may end in `/s`.
    [[nodiscard]] std::optional<uint64_t> SizePerSecond(std::string_view name, uint64_t min_bytes,
                                                        uint64_t max_bytes = INT64_MAX) const;
    [[nodiscard]] std::optional<std::string> Choice(std::string_view name,
                                                    const std::vector<std::string> &choices) const;
    //! The name of a pool or group, bare or quoted.
    [[nodiscard]] std::optional<ast::Name> Name(std::string_view name) const;

private:
    const std::vector<ast::Option> &options;
};

} // namespace stoker
