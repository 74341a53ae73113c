// Which blocks of the data make up each window of an endless stream. Any window is found without the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace plyline::data {

// A whole block, in the fixed-point unit of shares of one.
inline constexpr uint64_t kWholeBlock = uint64_t{1} << 32;

// The order of the blocks in one pass: any run of consecutive places is spread evenly over them all.
class SpreadOrder {
public:
    SpreadOrder(uint64_t blocks, uint64_t key);
    uint64_t block_at(uint64_t place) const;

private:
    uint64_t blocks_;
    uint64_t first_;
    uint64_t stride_;
};

// Data that is cycled through at its own pace. The counts are estimates, and only set the windows' sizes.
struct PlanSource {
    uint64_t blocks = 0;
    double records = 0;
    double samples = 0;  // The records that the filters keep.
    double weight = 1;   // In proportion to its share of the stream's samples.
};

// One block's part in a window: each sample is given a place in the block, and those in [from, to) are taken.
struct Draw {
    size_t source = 0;
    uint64_t pass = 0;
    uint64_t block = 0;
    uint64_t from = 0;
    uint64_t to = kWholeBlock;
};

class WindowPlan {
public:
    // A window has `pages` pages of `page_samples`, and no two draws share a page.
    WindowPlan(std::vector<PlanSource> sources, size_t pages, size_t page_samples, uint64_t seed);

    // A lone source's passes end where windows do. Several sources all have their share of every window.
    std::vector<Draw> draws(uint64_t window) const;

    // Roughly, for each window.
    double samples() const { return samples_; }
    double records() const { return records_; }

private:
    // In units of kWholeBlock, counted through all passes.
    __extension__ using Place = unsigned __int128;
    Place start(size_t source, uint64_t window) const;

    std::vector<PlanSource> sources_;
    uint64_t seed_;
    uint64_t windows_in_pass_ = 0;  // For a lone source.
    std::vector<Place> paces_;      // For several: how far each goes in a window.
    double samples_ = 0;
    double records_ = 0;
};

}  // namespace plyline::data
