#include "nnue/tuned/relation_plan.h"

#include <limits>
#include <numeric>
#include <utility>

#include "core/bytes.h"
#include "core/error.h"
#include "nnue/learner/labels.h"

namespace plyline::nnue::tuned {

RelationPlan::RelationPlan(const FeatureSet& features, Team& team)
    : features_(features),
      team_(team),
      row_count_(features.relation_rows()),
      parts_(team.counting_parts()),
      places_(parts_ * row_count_),
      band_totals_(divide_up(row_count_, kBandRows) * parts_),
      user_starts_(row_count_ + 1),
      used_rows_(row_count_),
      used_counts_(divide_up(row_count_, kBandRows)),
      most_shared_uses_(parts_) {}

void RelationPlan::reserve(size_t views) {
    constexpr size_t kMostViews = std::numeric_limits<uint32_t>::max() / kMostRelations;
    if (views > kMostViews) {
        throw Error("a batch with threats may have at most {} positions", kMostViews / kPerspectives);
    }
    if (views > slots_.size()) {
        slots_ = PageBuffer<Slot>(views);
        rows_ = PageBuffer<uint32_t>(views * kMostRelations + kListLead);
        users_ = PageBuffer<uint32_t>(views * kMostRelations + kListLead);
    }
}

void RelationPlan::build(const SparseBatch& batch, const BatchPlan& plan) {
    views_ = kPerspectives * plan.positions().size();
    reserve(views_);
    team_.run(parts_, [&](size_t part, size_t /*thread*/) { list_rows(batch, plan, part); });
    team_.run(bands(), [&](size_t band, size_t /*thread*/) { place_rows(band); });
    team_.run(parts_, [&](size_t part, size_t /*thread*/) { list_users(part); });
}

void RelationPlan::list_rows(const SparseBatch& batch, const BatchPlan& plan, size_t part) {
    constexpr size_t kPrefetchViews = 8;
    constexpr size_t kRowsInLine = 32;
    const Range slots = even_part(views_, part, parts_);
    const size_t row_count = row_count_;
    uint32_t* counts = &places_[part * row_count];
    std::fill_n(counts, row_count, 0);
    size_t next = slots.begin * kMostRelations;
    for (size_t slot = slots.begin; slot < slots.end; ++slot) {
        const size_t later_view = plan.view_in(std::min(slot + kPrefetchViews, slots.end - 1));
        __builtin_prefetch(&batch.relations[later_view * kMostRelations]);
        __builtin_prefetch(&batch.relations[later_view * kMostRelations + kRowsInLine]);
        const RelationList list = batch.relations_of(plan.view_in(slot));
        slots_[slot] = {static_cast<uint32_t>(next), static_cast<uint8_t>(list.size()),
                        static_cast<uint8_t>(plan.stack_in(slot))};
        for (size_t index = 0; index < list.size(); ++index) {
            const uint32_t row = list[index];
            if (row >= row_count) {
                throw_bad_features(plan.view_in(slot) / kPerspectives, features_);
            }
            rows_[next++] = row;
            ++counts[row];
        }
    }
    for (size_t band = 0; band < bands(); ++band) {
        const Range rows = rows_in(band);
        band_totals_[band * parts_ + part] = std::accumulate(counts + rows.begin, counts + rows.end, 0U);
    }
}

void RelationPlan::place_rows(size_t band) {
    uint32_t next = std::accumulate(band_totals_.data(), band_totals_.data() + band * parts_, 0U);
    const Range rows = rows_in(band);
    size_t used = 0;
    for (size_t row = rows.begin; row < rows.end; ++row) {
        const uint32_t start = next;
        for (size_t part = 0; part < parts_; ++part) {
            next += std::exchange(places_[part * row_count_ + row], next);
        }
        user_starts_[row + 1] = next;
        used_rows_[rows.begin + used] = static_cast<uint32_t>(row);
        used += next > start ? 1 : 0;
    }
    used_counts_[band] = used;
}

void RelationPlan::list_users(size_t part) {
    const Range slots = even_part(views_, part, parts_);
    uint32_t* places = &places_[part * row_count_];
    uint32_t* users = users_.data();
    for (size_t slot = slots.begin; slot < slots.end; ++slot) {
        for (const size_t row : rows_of(slot)) {
            users[places[row]++] = static_cast<uint32_t>(slot);
        }
    }
}

double RelationPlan::most_gain() {
    team_.run(parts_, [&](size_t part, size_t /*thread*/) {
        const Range slots = even_part(views_, part, parts_);
        uint64_t most = 0;
        for (size_t slot = slots.begin; slot < slots.end; ++slot) {
            uint64_t shared = 0;
            for (const size_t row : rows_of(slot)) {
                shared += users_of(row).size();
            }
            most = std::max(most, shared);
        }
        most_shared_uses_[part] = most;
    });
    return static_cast<double>(std::ranges::max(most_shared_uses_));
}

}  // namespace plyline::nnue::tuned
