// A batch's threats and pawn pairs rearranged for the kernels: each slot's rows, and each row's slots.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/page_buffer.h"
#include "nnue/tuned/batch_plan.h"
#include "nnue/tuned/team.h"
#include "nnue/tuned/tiling.h"

namespace plyline::nnue::tuned {

// Lists lie end to end, and a kernel may read this far past one to learn what to prefetch.
inline constexpr size_t kListLead = 24;

class RelationPlan {
public:
    RelationPlan(const FeatureSet& features, Team& team);

    // A counting sort in three parallel stages. Allocates only for a batch larger than any before.
    void build(const SparseBatch& batch, const BatchPlan& plan);

    size_t bands() const { return used_counts_.size(); }
    Range rows_in(size_t band) const {
        return {band * kBandRows, std::min((band + 1) * kBandRows, row_count_)};
    }
    std::span<const uint32_t> used_rows(size_t band) const {
        return {&used_rows_[band * kBandRows], used_counts_[band]};
    }

    std::span<const uint32_t> rows_of(size_t slot) const {
        return {&rows_[slots_[slot].first_row], slots_[slot].row_count};
    }
    size_t stack_in(size_t slot) const { return slots_[slot].stack; }

    // Slots, in rising order.
    std::span<const uint32_t> users_of(size_t row) const {
        return {&users_[user_starts_[row]], &users_[user_starts_[row + 1]]};
    }

    // The squares of the rows' gradients add up to at most this times those of the views' gradients. By
    // Cauchy and Schwarz it is the most uses that the rows of one view have between them.
    double most_gain();

private:
    struct Slot {
        uint32_t first_row;  // In rows_.
        uint8_t row_count;
        uint8_t stack;
    };

    void reserve(size_t views);
    void list_rows(const SparseBatch& batch, const BatchPlan& plan, size_t part);
    void place_rows(size_t band);
    void list_users(size_t part);

    const FeatureSet& features_;
    Team& team_;
    size_t row_count_;
    size_t parts_;  // Of the slots.
    size_t views_ = 0;
    std::vector<uint32_t> places_;       // [part][row]: first how many users it has, then where they go.
    std::vector<uint32_t> band_totals_;  // [band][part]
    std::vector<uint32_t> user_starts_;
    std::vector<uint32_t> used_rows_;
    std::vector<size_t> used_counts_;         // By band.
    std::vector<uint64_t> most_shared_uses_;  // By part.
    PageBuffer<Slot> slots_;
    PageBuffer<uint32_t> rows_;
    PageBuffer<uint32_t> users_;
};

}  // namespace plyline::nnue::tuned
