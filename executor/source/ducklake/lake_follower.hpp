#pragma once

#include "catalog/names/names_cache.hpp"
#include "common/mutex.hpp"
#include "executor/host/compat/lake_attachment.hpp"
#include "executor/source/ducklake/lake_cursor.hpp"
#include "executor/source/ducklake/lake_survey.hpp"
#include "executor/source/lake_feed.hpp"

#include <chrono>
#include <condition_variable>
#include <thread>

namespace stoker {

//! Keeps the state of one attachment. It reads on request, on a thread that the first request starts. Thread-safe.
class LakeFollower {
public:
    using Surveyor = std::function<SurveyedLake(BackgroundConnection &, const LakeAttachment &)>;

    //! `on_change` is called, with no lock held, after State, Failure or Survey changes and before the request is
    //! answered.
    LakeFollower(Connections &connections, LakeAttachment attachment, Surveyor surveyor,
                 std::function<void()> on_change);
    ~LakeFollower();

    [[nodiscard]] LakeAttachment Attachment() const;
    void Rename(const std::string &alias);

    //! Null until the lake has been read and given an id.
    [[nodiscard]] std::shared_ptr<const LakeState> State() const;
    [[nodiscard]] std::optional<LakeFailure> Failure() const;

    //! Null until the lake has been surveyed. It is replaced when the lake's lineage changes.
    [[nodiscard]] std::shared_ptr<const SurveyedLake> Survey() const;
    //! Asks the lake, on the caller's thread, unless that has been done. Throws if it fails.
    void EnsureSurveyed();
    //! The feed decides the id, since it depends on the store and on the other lakes.
    //! It is ignored if the survey that it came from has been replaced.
    void SetId(const std::string &new_id, const SurveyedLake &basis);
    [[nodiscard]] std::optional<std::string> KnownId() const;

    //! Asks for a read that begins after this call. Requests made during one read share the next.
    uint64_t Request();
    //! A Request, unless the lake is one that there is no point in asking so often.
    void Poll();
    //! Returns when the request is answered, or the lake is found not to answer.
    void Await(uint64_t request, const std::stop_token &stop);

    //! Interrupts its work for good, without waiting.
    void Retire();
    //! Whether the thread of a retired follower has closed its connection, waiting up to `patience` for that.
    bool HasEnded(std::chrono::milliseconds patience);
    void Join();

private:
    using SteadyClock = std::chrono::steady_clock;

    void Run();
    void Read(BackgroundConnection &connection);
    void ExpectAnswerWithin(SteadyClock::duration patience);
    void Conclude(const std::string &new_error, const LakeReading *news);
    //! True if that is news.
    bool NoteSilence() STOKER_REQUIRES(mutex);
    void Restate(LakeState next) STOKER_REQUIRES(mutex);

    Connections &connections;
    const Surveyor surveyor;
    const std::function<void()> on_change;
    std::stop_source retired;

    //! The thread's own.
    LakeCursor cursor;
    NamesCache names;
    SteadyClock::time_point last_whole_read;

    mutable Mutex mutex;
    std::condition_variable_any changed;
    LakeAttachment attachment STOKER_GUARDED_BY(mutex);
    std::shared_ptr<const SurveyedLake> survey STOKER_GUARDED_BY(mutex);
    std::string id STOKER_GUARDED_BY(mutex);
    std::shared_ptr<const LakeState> state STOKER_GUARDED_BY(mutex);
    std::string error STOKER_GUARDED_BY(mutex);
    uint64_t requested STOKER_GUARDED_BY(mutex) = 0;
    uint64_t answered STOKER_GUARDED_BY(mutex) = 0;
    SteadyClock::time_point last_request STOKER_GUARDED_BY(mutex);
    //! Set while a read runs.
    std::optional<SteadyClock::time_point> deadline STOKER_GUARDED_BY(mutex);
    bool running STOKER_GUARDED_BY(mutex) = false;
    std::thread thread STOKER_GUARDED_BY(mutex);
};

} // namespace stoker
