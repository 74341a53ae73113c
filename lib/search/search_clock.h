// The time of one search, of which pondering is free.
#pragma once

#include <atomic>

#include "core/stopwatch.h"
#include "search/searcher.h"

namespace plyline::search {

class SearchClock {
public:
    void start(const Limits& limits) {
        stopwatch_.restart();
        is_pondering_ = limits.is_pondering;
        free_seconds_ = 0;
    }

    // Since the start.
    double seconds() const { return stopwatch_.seconds(); }

    // Whether so many seconds, if there is such a limit, have been spent since pondering was seen to end.
    bool has_spent(std::optional<double> limit) {
        if (!limit || (is_pondering_ && *is_pondering_)) {
            return false;
        }
        if (is_pondering_) {
            is_pondering_ = nullptr;
            free_seconds_ = seconds();
        }
        return seconds() - free_seconds_ >= *limit;
    }

private:
    Stopwatch stopwatch_;
    const std::atomic<bool>* is_pondering_ = nullptr;
    double free_seconds_ = 0;
};

}  // namespace plyline::search
