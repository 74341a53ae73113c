// Sorts a batch. A "view" is one perspective of one position. Views are sorted into "slots" by king bucket,
// side and number of pieces, so that neighbours use the same weights. Positions are sorted by number of
// pieces.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/page_buffer.h"
#include "nnue/shape.h"
#include "nnue/sparse_batch.h"
#include "nnue/tuned/team.h"

namespace plyline::nnue::tuned {

// A sort key is (2 * bucket + side) * kPieceKeys + pieces - 1.
inline constexpr size_t kPieceKeys = kMostPieces;
inline constexpr size_t kBucketKeys = kPerspectives * kPieceKeys;

struct PlannedPosition {
    std::array<uint32_t, kPerspectives> slots;
    uint32_t number;  // In the batch.
    int16_t score;
    int8_t result;
    uint8_t stack;
};

class ViewOrder {
public:
    ViewOrder(const Shape& shape, Team& team);

    // Stable, so the result is the same for any team. Allocates only for a batch larger than any before.
    void sort(const SparseBatch& batch);

    std::span<const PlannedPosition> positions() const { return positions_.span().first(position_count_); }
    size_t first_slot_of(size_t key) const { return key_starts_[key]; }  // The key may be one past the last.
    size_t view_in(size_t slot) const { return views_[slot]; }
    size_t pieces_in(size_t slot) const { return keys_[views_[slot]] % kPieceKeys + 1; }

private:
    void count_keys(const SparseBatch& batch, size_t part);
    void place_parts();
    void place_views(const SparseBatch& batch, size_t part);

    // A part's counts, and later its next places: of views by key, and then of positions by pieces.
    uint32_t* places_of(size_t part) { return &places_[part * (key_count_ + kPieceKeys)]; }

    const Shape& shape_;
    Team& team_;
    size_t parts_;
    size_t key_count_;
    size_t position_count_ = 0;
    std::vector<uint8_t> bucket_of_row_;
    std::vector<uint32_t> key_starts_;
    std::vector<uint32_t> totals_;  // Over the parts.
    PageBuffer<uint32_t> places_;
    PageBuffer<PlannedPosition> positions_;
    PageBuffer<uint16_t> keys_;   // By view.
    PageBuffer<uint32_t> views_;  // By slot.
};

}  // namespace plyline::nnue::tuned
