// Jobs that one thread prepares, that run in the background, and that it takes back in their order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <future>
#include <utility>
#include <vector>

namespace plyline {

// A Job has run(), which should take a millisecond or more. Jobs are used again, and so keep their buffers.
template <typename Job>
class JobRing {
public:
    // With one core, no thread is started.
    JobRing(size_t cores, std::function<void(Job&)> take)
        : slots_(cores > 1 ? kJobsOfACore * std::min(cores, kMostCores) : 1), take_(std::move(take)) {}

    // The one to prepare.
    Job& next() { return slots_[next_].job; }

    // Starts that one, and takes back the oldest if no other is free. Throws what that has thrown.
    void start() {
        Slot& slot = slots_[next_];
        slot.done = std::async(slots_.size() > 1 ? std::launch::async : std::launch::deferred,
                               [&job = slot.job] { job.run(); });
        advance();
    }

    // Takes back all that were started.
    void finish() {
        for (size_t turn = 0; turn < slots_.size(); ++turn) {
            advance();
        }
    }

private:
    static constexpr size_t kJobsOfACore = 2;  // So that one long job leaves no core idle.
    static constexpr size_t kMostCores = 16;   // One thread cannot prepare jobs for more.

    struct Slot {
        Job job;
        std::future<void> done;  // Its destructor waits for the job.
    };

    void advance() {
        next_ = (next_ + 1) % slots_.size();
        if (Slot& slot = slots_[next_]; slot.done.valid()) {
            slot.done.get();
            take_(slot.job);
        }
    }

    std::vector<Slot> slots_;
    std::function<void(Job&)> take_;
    size_t next_ = 0;
};

}  // namespace plyline
