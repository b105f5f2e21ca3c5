#pragma once

#include "executor/source/lake_state.hpp"
#include "executor/source/model/source_news.hpp"
#include "executor/source/native/write_log.hpp"

namespace stoker {

class Databases;
class LakeFeed;
class Sources;

//! One consumer's place in the history of all sources. One thread uses it at a time.
class SourceCursor {
public:
    SourceCursor(const Databases &databases, LakeFeed &feed, Sources &sources)
        : databases(databases), feed(feed), sources(sources) {}

    //! What is known now and was not at the last call, at the cost of the difference. It runs no SQL and never waits.
    SourceNews Advance();

private:
    const Databases &databases;
    LakeFeed &feed;
    Sources &sources;
    LakeStates lakes;
    LakeStates polled;
    WriteLog::State writes;
};

} // namespace stoker
