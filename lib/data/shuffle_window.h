// The samples of one window: gathered from many blocks at once, and read in an order set by a key alone.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "core/page_buffer.h"
#include "data/permutation.h"
#include "data/sample.h"

namespace plyline::data {

// Threads take pages as they need them, so where a sample lies depends on timing. A table lists the pages
// in the order of the draws that filled them, and all reading goes through it.
class ShuffleWindow {
public:
    static constexpr size_t kPageSamples = 256;
    // A page, with its share of the tables here and of the list of draws.
    static constexpr size_t kBytesPerPage = kPageSamples * sizeof(Sample) + 128;

    explicit ShuffleWindow(size_t pages);

    // Adds one draw's samples. Fillers of different draws may run at once.
    class Filler {
    public:
        Filler(ShuffleWindow& window, size_t draw) : window_(window), draw_(draw) {}
        Filler(const Filler&) = delete;
        Filler& operator=(const Filler&) = delete;
        ~Filler();

        // Once the window is full, samples are only counted.
        void add(std::span<const Sample> samples);

    private:
        ShuffleWindow& window_;
        size_t draw_;
        Sample* page_ = nullptr;
        uint64_t size_ = 0;
    };

    // Empties the window, to be filled by so many draws: no more than there are pages.
    void clear(size_t draws);

    // The fewest parts that would each fit, were each draw's samples dealt out among them. 1 if all did fit.
    size_t parts_needed() const;

    // Ends a filling that did fit.
    void shuffle(uint64_t key);

    size_t size() const { return size_; }

    // Copies the samples from place `first` on in the shuffled order.
    void read(size_t first, std::span<Sample> samples) const;

private:
    struct PageOwner {
        uint32_t draw = 0;
        uint32_t rank = 0;  // Among that draw's pages.
    };

    Sample* take_page(size_t draw, uint64_t rank);
    void close_gaps(std::span<const uint32_t> last_pages);
    size_t slot_of(size_t place) const {
        return page_table_[place / kPageSamples] * kPageSamples + place % kPageSamples;
    }

    PageBuffer<Sample> samples_;
    PageBuffer<PageOwner> owners_;
    std::atomic<size_t> pages_taken_ = 0;
    std::vector<uint64_t> draw_sizes_;
    std::vector<uint32_t> page_table_;
    size_t size_ = 0;
    Permutation order_;
};

}  // namespace plyline::data
