// The ranks find each other through a store of c10d's: a file on one machine, and rank 0's TCP store on
// several.
#pragma once

#include <string>
#include <vector>

#include <torch/csrc/distributed/c10d/Store.hpp>

#include "core/deadline.h"
#include "parallel/watch.h"

namespace plyline::parallel {

struct Meeting {
    Descriptor store_file;  // It must outlive the store, which knows the file by this number alone.
    c10::intrusive_ptr<c10d::Store> store;
    std::vector<Lifeline> lifelines;  // Rank 0's to ranks 1, 2 and so on; another rank's one to rank 0.
    std::string own_host;             // The only address at which this rank may listen.
};

inline std::chrono::milliseconds join_time(const GroupSettings& settings) {
    return std::chrono::ceil<std::chrono::milliseconds>(Deadline::Seconds(settings.join_seconds));
}

// Returns once every rank has come. Throws Error if one does not in time, and Interrupted.
Meeting meet(const GroupSettings& settings, const LastResort& last_resort);

}  // namespace plyline::parallel
