#include "data/shuffle_window.h"

#include <algorithm>
#include <array>

#include "core/bytes.h"
#include "core/collect.h"

namespace plyline::data {

ShuffleWindow::ShuffleWindow(size_t pages) : samples_(pages * kPageSamples), owners_(pages) {}

ShuffleWindow::Filler::~Filler() {
    window_.draw_sizes_[draw_] = size_;
}

void ShuffleWindow::Filler::add(std::span<const Sample> samples) {
    while (!samples.empty()) {
        const size_t used = size_ % kPageSamples;
        if (used == 0) {
            page_ = window_.take_page(draw_, size_ / kPageSamples);
        }
        const size_t count = std::min(samples.size(), kPageSamples - used);
        if (page_) {
            std::ranges::copy(samples.first(count), page_ + used);
        }
        size_ += count;
        samples = samples.subspan(count);
    }
}

Sample* ShuffleWindow::take_page(size_t draw, uint64_t rank) {
    const size_t page = pages_taken_.fetch_add(1, std::memory_order_relaxed);
    if (page >= owners_.size()) {
        return nullptr;
    }
    owners_[page] = {static_cast<uint32_t>(draw), static_cast<uint32_t>(rank)};
    return &samples_[page * kPageSamples];
}

void ShuffleWindow::clear(size_t draws) {
    pages_taken_ = 0;
    draw_sizes_.assign(draws, 0);
    size_ = 0;
}

size_t ShuffleWindow::parts_needed() const {
    for (size_t parts = 1;; ++parts) {
        const size_t pages =
            sum_of(draw_sizes_, [&](uint64_t size) { return divide_up(size, parts * kPageSamples); });
        if (pages <= owners_.size()) {
            return parts;
        }
    }
}

void ShuffleWindow::shuffle(uint64_t key) {
    std::vector<size_t> first_entries;
    size_t full_pages = 0;
    for (const uint64_t size : draw_sizes_) {
        first_entries.push_back(full_pages);
        full_pages += size / kPageSamples;
    }
    page_table_.resize(full_pages);
    std::vector<uint32_t> last_pages(draw_sizes_.size());
    for (uint32_t page = 0; page < pages_taken_; ++page) {
        const auto [draw, rank] = owners_[page];
        const bool is_full = rank < draw_sizes_[draw] / kPageSamples;
        (is_full ? page_table_[first_entries[draw] + rank] : last_pages[draw]) = page;
    }
    size_ = full_pages * kPageSamples;
    close_gaps(last_pages);
    order_ = Permutation(size_, key);
}

// Lists the draws' part-filled pages after the full ones, and moves their samples forward to leave no gap.
void ShuffleWindow::close_gaps(std::span<const uint32_t> last_pages) {
    for (size_t draw = 0; draw < last_pages.size(); ++draw) {
        const size_t count = draw_sizes_[draw] % kPageSamples;
        if (count > 0) {
            page_table_.push_back(last_pages[draw]);
        }
        for (size_t slot = 0; slot < count; ++slot) {
            samples_[slot_of(size_++)] = samples_[last_pages[draw] * kPageSamples + slot];
        }
    }
}

// Nearly every sample comes from main memory, so many are asked for before the first is copied.
void ShuffleWindow::read(size_t first, std::span<Sample> samples) const {
    std::array<const Sample*, 256> sources;
    for (size_t done = 0; done < samples.size(); done += sources.size()) {
        const size_t count = std::min(sources.size(), samples.size() - done);
        for (size_t index = 0; index < count; ++index) {
            sources[index] = &samples_[slot_of(order_(first + done + index))];
            __builtin_prefetch(sources[index]);
        }
        for (size_t index = 0; index < count; ++index) {
            samples[done + index] = *sources[index];
        }
    }
}

}  // namespace plyline::data
