// Counts the repeats among any number of keys in a fixed amount of memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace plyline::data {

// Exact for up to three quarters of `capacity` different keys. Beyond that it follows only the keys
// below a limit, which it halves as needed, so they must be evenly spread hashes.
class DuplicateCounter {
public:
    explicit DuplicateCounter(size_t capacity = size_t{1} << 23);

    void add(uint64_t key) {
        ++total_;
        if (key <= UINT64_MAX >> halvings_) {
            keys_.push_back(key);
            if (keys_.size() == capacity_) {
                make_room();
            }
        }
    }

    // The keys that were equal to an earlier one.
    uint64_t duplicates();
    bool is_exact() const { return halvings_ == 0; }

private:
    void drop_repeats();
    void make_room();

    size_t capacity_;
    std::vector<uint64_t> keys_;
    unsigned halvings_ = 0;
    uint64_t total_ = 0;
    uint64_t repeats_seen_ = 0;
};

}  // namespace plyline::data
