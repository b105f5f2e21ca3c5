#pragma once

#include "catalog/names/names_cache.hpp"
#include "executor/source/ducklake/lake_attachment.hpp"
#include "executor/source/ducklake/lake_cursor.hpp"
#include "executor/source/lake_feed.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace stoker {

//! Keeps the state of one attachment. It reads on request, on a thread that the first request starts. Thread-safe.
class LakeFollower {
public:
    //! `on_change` is called, with no lock held, after State or Failure changes and before the request is answered.
    LakeFollower(Connections &connections, LakeAttachment attachment, std::function<void()> on_change);
    ~LakeFollower();

    [[nodiscard]] LakeAttachment Attachment() const;
    void Rename(const std::string &alias);

    //! Null until the lake has been read.
    [[nodiscard]] std::shared_ptr<const LakeState> State() const;
    [[nodiscard]] std::optional<LakeFailure> Failure() const;

    [[nodiscard]] std::optional<std::string> KnownId() const;
    //! Asks the lake, on the caller's thread, unless the id is known. Throws if that fails.
    std::string Identify();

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
    void Conclude(const std::string &new_error, bool has_news);
    void NoteSilence(std::unique_lock<std::mutex> &lock);
    void Restate(LakeState next);

    Connections &connections;
    const std::function<void()> on_change;
    std::stop_source retired;

    //! The thread's own.
    LakeCursor cursor;
    NamesCache names;
    SteadyClock::time_point last_whole_read;

    mutable std::mutex mutex;
    std::condition_variable_any changed;
    LakeAttachment attachment;
    std::optional<IdentifiedLake> identity;
    std::shared_ptr<const LakeState> state;
    std::string error;
    uint64_t requested = 0;
    uint64_t answered = 0;
    SteadyClock::time_point last_request;
    //! Set while a read runs.
    std::optional<SteadyClock::time_point> deadline;
    bool running = false;
    std::thread thread;
};

} // namespace stoker
