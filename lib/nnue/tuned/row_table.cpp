#include "nnue/tuned/row_table.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/bytes.h"

namespace plyline::nnue::tuned {

RowTable::RowTable(train::HostStore& store, size_t parameter, size_t tiles, Team& team,
                   const Kernels& kernels)
    : store_(store),
      offset_(store.entries()[parameter].offset),
      team_(team),
      kernels_(kernels),
      tiles_(tiles),
      rows_(store.entries()[parameter].layout.size / tiles / kTileWidth),
      bands_(divide_up(rows_, kBandRows)),
      backlog_(rows_),
      gradients_(rows_),
      squared_norms_(tiles * rows_),
      band_norms_(tiles * bands_) {}

template <typename Work>
void RowTable::for_each_band(const Work& work) {
    team_.run(tiles_ * bands_, [&](size_t task, size_t /*thread*/) {
        const size_t first_row = task % bands_ * kBandRows;
        work(tile(task / bands_), Range{first_row, std::min(first_row + kBandRows, rows_)}, task);
    });
}

RowTile RowTable::tile(size_t tile, Slot weights, const HostRule* rule) {
    const size_t offset = offset_ + tile * rows_ * kTileWidth;
    return {.arrays = store_.arrays_at(offset),
            .weights = &store_.all(weights)[offset],
            .backlog = &backlog_,
            .rule = rule,
            .gradient = &store_.all(Slot::gradient)[offset],
            .has_gradient = gradients_.data(),
            .squared_norms = &squared_norms_[tile * rows_]};
}

void RowTable::make_room_for(const HostRule& rule) {
    if (!backlog_.has_room_for(rule)) {
        catch_up();
    }
}

void RowTable::clear_gradient() {
    std::ranges::fill(gradients_, kNone);
    is_complete_ = false;
}

void RowTable::complete_gradient() {
    for_each_band([&](const RowTile& part, Range rows, size_t /*task*/) {
        for (size_t row = rows.begin; row < rows.end; ++row) {
            if (gradients_[row] != kStored) {
                std::fill_n(part.gradient + row * kTileWidth, kTileWidth, 0.0F);
            }
        }
    });
    std::ranges::fill(gradients_, kStored);
    is_complete_ = true;
}

double RowTable::squared_gradient_norm() {
    for_each_band([&](const RowTile& part, Range rows, size_t task) {
        if (is_complete_) {
            band_norms_[task] =
                train::sum_of_squares({part.gradient + rows.begin * kTileWidth, rows.size() * kTileWidth});
            return;
        }
        double sum = 0;
        for (size_t row = rows.begin; row < rows.end; ++row) {
            sum += gradients_[row] != kNone ? part.squared_norms[row] : 0;
        }
        band_norms_[task] = sum;
    });
    return std::accumulate(band_norms_.begin(), band_norms_.end(), 0.0);
}

void RowTable::update(const HostRule& rule) {
    make_room_for(rule);
    if (std::ranges::find(gradients_, kStored) != gradients_.end()) {
        for_each_band([&](RowTile part, Range rows, size_t /*task*/) {
            std::array<uint32_t, kBandRows> stored;
            size_t count = 0;
            for (size_t row = rows.begin; row < rows.end; ++row) {
                stored[count] = static_cast<uint32_t>(row);
                count += gradients_[row] == kStored ? 1 : 0;
            }
            part.rule = &rule;
            kernels_.update_rows(part, {stored.data(), count});
        });
    }
    backlog_.add(rule, gradients_);
}

void RowTable::catch_up() {
    if (!backlog_.is_empty()) {
        for_each_band(
            [&](const RowTile& part, Range rows, size_t /*task*/) { kernels_.catch_up(part, rows); });
        backlog_.clear();
    }
}

void RowTable::catch_up(Range rows) {
    team_.run(tiles_, [&](size_t task, size_t /*thread*/) { kernels_.catch_up(tile(task), rows); });
    for (size_t row = rows.begin; row < rows.end; ++row) {
        backlog_.mark_up_to_date(row);
    }
}

}  // namespace plyline::nnue::tuned
