// The searches of a UCI engine and the commands that wait behind them, on a thread of their own, so that
// the input is still heard. It decides which searches "stop", "ponderhit" and "quit" apply to.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>

namespace plyline::search {

class CommandQueue {
public:
    using Obeyer = std::function<void(std::string_view line)>;

    explicit CommandQueue(Obeyer obey) : obey_(std::move(obey)) {}
    CommandQueue(const CommandQueue&) = delete;
    CommandQueue& operator=(const CommandQueue&) = delete;
    ~CommandQueue();

    // These are for the thread that reads the input. Each may throw what an earlier command threw.

    // False while a search has yet to answer. Otherwise it first lets the remaining commands finish.
    bool is_idle();
    // A search ends an earlier one that is open-ended: infinite, or pondering.
    void add(std::string_view line, bool is_search);
    // Ends the pondering of the searches so far.
    void ponder_hit();
    // Waits for all commands, and stops the searches that are open-ended.
    void finish();
    // Likewise, and stops all searches.
    void stop();
    // Likewise, and stops the last. An earlier one is part of a script, which wants its result.
    void quit();

    // These are for the search.

    void begin_search(bool is_infinite, bool ponders);
    const std::atomic<bool>& is_stopped() const { return is_stopped_; }
    const std::atomic<bool>& is_pondering() const { return is_pondering_; }
    // Whether its move may not be given yet.
    bool is_holding() const { return is_open_ended() && !is_stopped_; }
    // Returns once it may.
    void end_search();

private:
    struct Waiting {
        std::string line;
        bool is_search;
    };

    void work();
    std::optional<std::string> take();
    void join();
    bool is_open_ended() const { return is_infinite_ || is_pondering_; }
    void reach_last_search(uint64_t& mark);
    void signal_search();

    Obeyer obey_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Waiting> waiting_;
    size_t waiting_bytes_ = 0;
    bool is_working_ = false;

    // Searches are numbered from 1. Each of these is the last one that was so.
    uint64_t added_ = 0;
    uint64_t started_ = 0;
    uint64_t answered_ = 0;
    uint64_t hit_ = 0;
    uint64_t awaited_ = 0;
    uint64_t stopped_ = 0;
    uint64_t quit_ = 0;

    // Of the search that was started last.
    bool is_infinite_ = false;
    std::atomic<bool> is_pondering_ = false;
    std::atomic<bool> is_stopped_ = false;

    std::future<void> worker_;
};

}  // namespace plyline::search
