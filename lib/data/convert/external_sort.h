// Sorts any amount of records by a number, within a budget of memory.
#pragma once

#include <functional>
#include <memory>
#include <queue>

#include "core/page_buffer.h"
#include "data/convert/spool.h"

namespace plyline::data {

struct KeyedRecord {
    uint64_t key = 0;
    std::span<const std::byte> bytes;
};

// Joins sorted stretches of a spool whose records start with their keys. Of equal keys, the earlier is first.
class RunMerger {
public:
    RunMerger(Spool& spool, std::span<const Spool::Stretch> runs, size_t memory);

    // Valid until the next call.
    std::optional<KeyedRecord> next();

private:
    using KeyAndRun = std::pair<uint64_t, size_t>;

    void advance(size_t run);

    std::vector<Spool::Reader> readers_;
    std::vector<std::span<const std::byte>> heads_;
    std::priority_queue<KeyAndRun, std::vector<KeyAndRun>, std::greater<>> waiting_;
    std::optional<size_t> last_run_;
};

// Records of one key stay in their order, so the result does not depend on the budget. Whenever the memory is
// full, its records go to a temporary file as one sorted run.
class ExternalSort {
public:
    explicit ExternalSort(size_t memory) : memory_(memory), arena_(memory / sizeof(Slot)) {}

    // The bytes must be fewer than 16 MiB, and fit in the memory.
    void add(uint64_t key, std::span<const std::byte> bytes);

    // Valid until the next call. Nothing may be added after the first.
    std::optional<KeyedRecord> next();

private:
    static constexpr unsigned kLengthBits = 24;

    struct Slot {
        uint64_t key;
        uint64_t offset_and_length;

        auto operator<=>(const Slot&) const = default;
    };

    std::span<Slot> slots() { return arena_.span().last(slot_count_); }
    KeyedRecord take_from_memory();
    void spill();
    void start_reading();
    void merge_runs(size_t at_once);

    size_t memory_;
    PageBuffer<Slot> arena_;  // The records' bytes fill it from the front, and their slots from the back.
    size_t bytes_used_ = 0;
    size_t slot_count_ = 0;
    std::unique_ptr<Spool> spool_;
    std::vector<Spool::Stretch> runs_;
    bool is_reading_ = false;
    std::optional<RunMerger> merger_;
};

}  // namespace plyline::data
