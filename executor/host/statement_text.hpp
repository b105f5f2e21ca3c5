#pragma once

#include <string>
#include <string_view>

namespace stoker {

//! What a statement's text gives away before DuckDB binds it. Binding reads a lake's snapshot, so a claim that must
//! come before the snapshot has nothing else to go by. In doubt, each answer is the one that leads to a claim.
class StatementText {
public:
    explicit StatementText(std::string_view text);

    [[nodiscard]] bool OnlyReads() const;
    //! Whether it may remove rows or change a table, with which a compaction or a flush conflicts.
    [[nodiscard]] bool MayEdit() const;
    [[nodiscard]] bool AddsRows() const;
    [[nodiscard]] bool MaintainsLake() const;
    //! As a whole word, in any letter case.
    [[nodiscard]] bool Mentions(std::string_view name) const;

private:
    [[nodiscard]] bool Calls(std::string_view function) const;
    [[nodiscard]] std::string_view FirstWord() const;

    std::string folded;
};

} // namespace stoker
