#pragma once

#include "analyzer/environment.hpp"

namespace stoker {

//! The session's search path, as a definition stores it.
std::vector<TableRef> SearchPathOf(const AnalysisContext &context);

//! A part of SHOW CREATE ALL, in which each definition is given under the settings that it was created with.
class SessionScript {
public:
    explicit SessionScript(const AnalysisContext &context)
        : context(context), current{.settings = context.session.settings} {}

    void SwitchTo(const std::vector<TableRef> &search_path, const std::string &time_zone,
                  const std::map<std::string, std::string> &settings);
    void Add(std::string statement) { statements.push_back(std::move(statement)); }
    //! The statements, and then those that restore the asking session's settings.
    std::vector<std::string> Finish();

private:
    void SwitchTo(const SessionInfo &wanted);

    const AnalysisContext &context;
    //! The script may run in a session unlike this one, so the first definition sets everything.
    SessionInfo current;
    std::vector<std::string> statements;
};

} // namespace stoker
