// Fetches what a tile job will need next, a little at a time, while it computes. A step would otherwise take
// turns at waiting for memory and leaving it idle. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// Into L2.
HWY_INLINE void prefetch_line(const void* line) {
    __builtin_prefetch(line, 0, 2);
}

template <size_t kCount = kTileWidth, typename Item>
HWY_INLINE void prefetch_row(const Item* row) {
    HWY_UNROLL(8)
    for (size_t column = 0; column < kCount; column += kLine) {
        prefetch_line(row + column);
    }
}

HWY_INLINE void prefetch_state(const train::SlotArrays& tile, size_t row, train::SlotSet slots) {
    HWY_UNROLL(8)
    for (size_t slot = 0; slot < train::kStateSlots; ++slot) {
        if ((slots & train::set_of(slot)) != 0) {
            prefetch_row(tile[slot] + row * kTileWidth);
        }
    }
}

// What the forward pass needs of a row, which it first brings up to date.
HWY_INLINE void prefetch_for_reading(const RowTile& tile, size_t row) {
    const train::SlotSet slots = tile.backlog->slots_owed_by(row);
    prefetch_state(tile.arrays, row, slots);
    if (slots == 0) {
        prefetch_row(tile.weights + row * kTileWidth);
    }
}

// Enough to cover the wait for memory.
inline constexpr size_t kLeadRows = 6;

class Prefetcher {
public:
    // Goes through the job's used rows in order, for the forward pass or for the job's update.
    Prefetcher(const TileJob& job, bool is_forward)
        : job_(&job), rows_(job.plan->used_rows(job.segments)), is_forward_(is_forward) {}

    // Lets fetch() go through these rows, and no others.
    void allow(std::span<const uint16_t> rows) {
        if (is_forward_ || job_->rows.rule) {
            next_ = std::max(next_, static_cast<size_t>(rows.data() - rows_.data()));
            allowed_ = static_cast<size_t>(rows.data() + rows.size() - rows_.data());
        }
    }

    // These sums go before any row.
    void want_sums(const Packed* sums, size_t views) {
        sums_ = sums;
        sums_left_ = views;
    }

    // About as much as memory delivers in 100 ns.
    HWY_INLINE void fetch() {
        if (sums_left_ > 0) {
            for (size_t count = std::min<size_t>(sums_left_, 6); count > 0; --count) {
                prefetch_row<kHalfTile>(sums_);
                sums_ += kHalfTile;
                --sums_left_;
            }
        } else if (next_ < allowed_) {
            fetch_row();
        }
    }

    // Keeps a few rows ahead of the one in use.
    HWY_INLINE void stay_ahead_of(const uint16_t& row) {
        const size_t goal = std::min(static_cast<size_t>(&row - rows_.data()) + kLeadRows, rows_.size());
        while (next_ < goal) {
            fetch_row();
        }
    }

private:
    // Inlined, it would take registers from the products that call it.
    HWY_NOINLINE void fetch_row() {
        const size_t row = rows_[next_++];
        if (is_forward_) {
            prefetch_for_reading(job_->rows, row);
        } else {
            prefetch_state(job_->rows.arrays, row, job_->rows.rule->reads());
        }
    }

    const TileJob* job_;
    std::span<const uint16_t> rows_;
    bool is_forward_;
    size_t next_ = 0;
    size_t allowed_ = 0;
    const Packed* sums_ = nullptr;
    size_t sums_left_ = 0;
};

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
