// Sorts a batch. A "view" is one perspective of one position. Views are sorted into "slots" by king bucket,
// side and material, so that neighbours use the same weights. Positions are sorted by material. Materials are
// ranked by their stacks.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/page_buffer.h"
#include "nnue/description/shape.h"
#include "nnue/sparse_batch.h"
#include "nnue/tuned/team.h"

namespace plyline::nnue::tuned {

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
    Material material_in(size_t slot) const { return material_of(keys_[views_[slot]]); }

    // A sort key is (2 * bucket + side) times the number of materials, a power of two, plus a material's
    // rank.
    size_t first_key_of(size_t bucket) const { return bucket * kPerspectives * materials_.size(); }
    size_t side_of(size_t key) const { return (key & materials_.size()) != 0 ? 1 : 0; }
    Material material_of(size_t key) const { return materials_[rank_of(key)]; }

private:
    size_t rank_of(size_t key) const { return key & (materials_.size() - 1); }
    void count_keys(const SparseBatch& batch, size_t part);
    void place_parts();
    void place_views(const SparseBatch& batch, size_t part);

    // A part's counts, and later its next places: of views by key, and then of positions by rank.
    uint32_t* places_of(size_t part) { return &places_[part * (key_count_ + materials_.size())]; }

    const Shape& shape_;
    Team& team_;
    size_t parts_;
    std::vector<Material> materials_;  // By rank.
    std::array<uint8_t, kMaterials> rank_of_material_ = {};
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
