#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <stop_token>

// These wait in real time: for other threads and processes, not for the calendar.
namespace stoker {

//! False if it was stopped.
bool SleepUnlessStopped(std::chrono::steady_clock::duration span, const std::stop_token &stop);

//! `check_stop` ends the wait by throwing.
std::unique_lock<std::timed_mutex> LockUnlessStopped(std::timed_mutex &mutex, const std::function<void()> &check_stop);

//! Throws DuckDB's interrupt.
void ThrowIfStopped(const std::stop_token &stop);

} // namespace stoker
