#include "data/survey/duplicate_counter.h"

#include <algorithm>

#include <hwy/contrib/sort/vqsort.h>

namespace plyline::data {

DuplicateCounter::DuplicateCounter(size_t capacity) : capacity_(capacity) {
    keys_.reserve(capacity);
}

void DuplicateCounter::drop_repeats() {
    hwy::VQSort(keys_.data(), keys_.size(), hwy::SortAscending());
    const auto repeats = std::ranges::unique(keys_);
    repeats_seen_ += repeats.size();
    keys_.erase(repeats.begin(), repeats.end());
}

void DuplicateCounter::make_room() {
    drop_repeats();
    while (keys_.size() > capacity_ / 4 * 3) {
        ++halvings_;
        keys_.erase(std::ranges::upper_bound(keys_, UINT64_MAX >> halvings_), keys_.end());
    }
}

// The estimate is of the different keys, since one common key, followed or not, would swamp that of repeats.
uint64_t DuplicateCounter::duplicates() {
    drop_repeats();
    const uint64_t different = std::min<uint64_t>(keys_.size() << halvings_, total_);
    return repeats_seen_ == 0 ? 0 : std::max(total_ - different, repeats_seen_);
}

}  // namespace plyline::data
