#include "nnue/tuned/view_order.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "nnue/learner/labels.h"

namespace plyline::nnue::tuned {
namespace {

std::vector<Material> ranked_materials(const Shape& shape) {
    std::vector<Material> materials;
    for (size_t material = 0; material < kMaterials; ++material) {
        const unsigned pieces = shape.features->pieces_in(static_cast<Material>(material));
        if (pieces >= 1 && pieces <= kMostPieces) {
            materials.push_back(static_cast<Material>(material));
        }
    }
    std::ranges::stable_sort(materials, {}, [&](Material material) { return shape.stack_of(material); });
    return materials;
}

}  // namespace

ViewOrder::ViewOrder(const Shape& shape, Team& team)
    : shape_(shape),
      team_(team),
      parts_(team.counting_parts()),
      materials_(ranked_materials(shape)),
      key_count_(first_key_of(shape.features->buckets)),
      bucket_of_row_(shape.features->rows()),
      key_starts_(key_count_ + 1),
      totals_(key_count_ + materials_.size()),
      places_(parts_ * totals_.size()) {
    for (size_t rank = 0; rank < materials_.size(); ++rank) {
        rank_of_material_[materials_[rank]] = static_cast<uint8_t>(rank);
    }
    for (size_t row = 0; row < bucket_of_row_.size(); ++row) {
        bucket_of_row_[row] = static_cast<uint8_t>(row / shape.features->bucket_rows);
    }
}

void ViewOrder::sort(const SparseBatch& batch) {
    position_count_ = batch.pieces.size();
    if (position_count_ > positions_.size()) {
        keys_ = PageBuffer<uint16_t>(kPerspectives * position_count_);
        views_ = PageBuffer<uint32_t>(kPerspectives * position_count_);
        positions_ = PageBuffer<PlannedPosition>(position_count_);
    }
    team_.run(parts_, [&](size_t part, size_t /*thread*/) { count_keys(batch, part); });
    place_parts();
    team_.run(parts_, [&](size_t part, size_t /*thread*/) { place_views(batch, part); });
}

void ViewOrder::count_keys(const SparseBatch& batch, size_t part) {
    const bool has_buckets = shape_.features->buckets > 1;
    const Range positions = even_part(position_count_, part, parts_);
    uint32_t* counts = places_of(part);
    std::fill_n(counts, totals_.size(), 0);
    for (size_t position = positions.begin; position < positions.end; ++position) {
        const Material material = batch.pieces[position];
        check_labels(position, shape_.features->pieces_in(material), batch.results[position]);
        const size_t rank = rank_of_material_[material];
        ++counts[key_count_ + rank];
        for (size_t side = 0; side < kPerspectives; ++side) {
            const size_t view = kPerspectives * position + side;
            // A view without rows may go in any bucket, and BatchPlan finds a row that is out of range.
            const size_t row = has_buckets ? batch.features[view * kMostPieces] : 0;
            const size_t bucket = row < bucket_of_row_.size() ? bucket_of_row_[row] : 0;
            const size_t key = first_key_of(bucket) + side * materials_.size() + rank;
            keys_[view] = static_cast<uint16_t>(key);
            ++counts[key];
        }
    }
}

void ViewOrder::place_parts() {
    const std::span<uint32_t> next = totals_;
    std::ranges::fill(next, 0);
    for (size_t part = 0; part < parts_; ++part) {
        std::ranges::transform(next, std::span(places_of(part), next.size()), next.begin(), std::plus());
    }
    const std::span<uint32_t> of_views = next.first(key_count_);
    const std::span<uint32_t> of_positions = next.last(materials_.size());
    std::partial_sum(of_views.begin(), of_views.end(), key_starts_.begin() + 1);
    std::copy_n(key_starts_.begin(), key_count_, of_views.begin());
    std::exclusive_scan(of_positions.begin(), of_positions.end(), of_positions.begin(), 0U);
    for (size_t part = 0; part < parts_; ++part) {
        uint32_t* places = places_of(part);
        for (size_t key = 0; key < next.size(); ++key) {
            const uint32_t count = std::exchange(places[key], next[key]);
            next[key] += count;
        }
    }
}

void ViewOrder::place_views(const SparseBatch& batch, size_t part) {
    const Range positions = even_part(position_count_, part, parts_);
    uint32_t* places = places_of(part);
    for (size_t position = positions.begin; position < positions.end; ++position) {
        const size_t rank = rank_of(keys_[kPerspectives * position]);
        PlannedPosition& planned = positions_[places[key_count_ + rank]++];
        planned.number = static_cast<uint32_t>(position);
        planned.score = batch.scores[position];
        planned.result = batch.results[position];
        planned.stack = static_cast<uint8_t>(shape_.stack_of(materials_[rank]));
        for (size_t side = 0; side < kPerspectives; ++side) {
            const size_t view = kPerspectives * position + side;
            planned.slots[side] = places[keys_[view]]++;
            views_[planned.slots[side]] = static_cast<uint32_t>(view);
        }
    }
}

}  // namespace plyline::nnue::tuned
