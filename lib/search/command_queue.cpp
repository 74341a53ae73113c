#include "search/command_queue.h"

#include <utility>

namespace plyline::search {
namespace {

// A script that is further ahead than this is not read on until it has been obeyed.
constexpr size_t kMostWaitingBytes = size_t{4} << 20;

}  // namespace

// The future's destructor then waits for the thread.
CommandQueue::~CommandQueue() {
    const std::scoped_lock lock(mutex_);
    waiting_.clear();
    stopped_ = added_;
    signal_search();
}

bool CommandQueue::is_idle() {
    if (const std::scoped_lock lock(mutex_); is_working_ && answered_ < added_) {
        return false;
    }
    join();
    return true;
}

void CommandQueue::add(std::string_view line, bool is_search) {
    std::unique_lock lock(mutex_);
    waiting_.push_back({std::string(line), is_search});
    waiting_bytes_ += line.size();
    added_ += is_search ? 1 : 0;
    signal_search();
    const bool needs_worker = !std::exchange(is_working_, true);
    const bool is_full = waiting_bytes_ > kMostWaitingBytes;
    lock.unlock();
    if (needs_worker) {
        join();
        worker_ = std::async(std::launch::async, &CommandQueue::work, this);
    }
    if (is_full) {
        finish();
    }
}

void CommandQueue::ponder_hit() {
    reach_last_search(hit_);
}

void CommandQueue::finish() {
    reach_last_search(awaited_);
    join();
}

void CommandQueue::stop() {
    reach_last_search(stopped_);
    join();
}

void CommandQueue::quit() {
    reach_last_search(quit_);
    join();
}

void CommandQueue::begin_search(bool is_infinite, bool ponders) {
    const std::scoped_lock lock(mutex_);
    is_infinite_ = is_infinite;
    is_pondering_ = ponders;
    is_stopped_ = false;
    signal_search();
}

// A search counts as answered just before it is, so whatever is sent in reply finds the engine idle.
void CommandQueue::end_search() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_holding(); });
    answered_ = started_;
}

void CommandQueue::work() {
    try {
        while (const std::optional<std::string> line = take()) {
            obey_(*line);
        }
    } catch (...) {
        const std::scoped_lock lock(mutex_);
        is_working_ = false;
        throw;
    }
}

std::optional<std::string> CommandQueue::take() {
    const std::scoped_lock lock(mutex_);
    answered_ = started_;
    if (waiting_.empty()) {
        is_working_ = false;
        return std::nullopt;
    }
    Waiting next = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_bytes_ -= next.line.size();
    started_ += next.is_search ? 1 : 0;
    return std::move(next.line);
}

void CommandQueue::join() {
    if (worker_.valid()) {
        worker_.get();
    }
}

void CommandQueue::reach_last_search(uint64_t& mark) {
    const std::scoped_lock lock(mutex_);
    mark = added_;
    signal_search();
}

// With the mutex held.
void CommandQueue::signal_search() {
    if (started_ <= hit_) {
        is_pondering_ = false;
    }
    const bool is_in_the_way = started_ < added_ || started_ <= awaited_;
    if (started_ <= stopped_ || started_ == quit_ || (is_open_ended() && is_in_the_way)) {
        is_stopped_ = true;
    }
    changed_.notify_all();
}

}  // namespace plyline::search
