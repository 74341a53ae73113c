// The tuned back end's threads, and how finely the work of a step is cut for them.
#pragma once

#include <algorithm>

#include "core/subnormals.h"
#include "core/thread_pool.h"
#include "nnue/description/shape.h"

namespace plyline::nnue::tuned {

struct Range {
    size_t begin = 0;
    size_t end = 0;

    size_t size() const { return end - begin; }
};

// Part `part` of `parts` nearly equal ones of 0 .. total - 1.
inline Range even_part(size_t total, size_t part, size_t parts) {
    return {total * part / parts, total * (part + 1) / parts};
}

// Each share sums into a gradient of its own, and those are added in a fixed order. So results depend on the
// number of shares, and through it on the number of threads, but never on which thread ran what.
class Team {
public:
    Team(const Shape& shape, size_t threads);

    ThreadPool& pool() { return pool_; }
    size_t threads() const { return pool_.size(); }
    size_t sparse_shares() const { return sparse_shares_; }
    size_t head_shares() const { return head_shares_; }
    // Of a counting sort. Each part has a counter for every key, so more would cost more than they save.
    size_t counting_parts() const { return std::min<size_t>(threads(), 16); }

    template <typename Work>
    void run(size_t tasks, const Work& work) {
        pool_.run(tasks, [&](size_t task, size_t thread) {
            const FlushSubnormals flush;
            work(task, thread);
        });
    }

private:
    ThreadPool pool_;
    size_t sparse_shares_;
    size_t head_shares_;
};

}  // namespace plyline::nnue::tuned
