// The rows of threats and pawn pairs. They have no buckets, so no part of them stays in L2 as piece rows do.
// Forward, one tile of the used rows stays in L3; backward, one tile of the whole batch's gradients does.
// Both passes prefetch along their lists. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// Into L1.
template <size_t kCount, typename Item>
HWY_INLINE void prefetch_soon(const Item* items) {
    HWY_UNROLL(8)
    for (size_t index = 0; index < kCount; index += kLine * sizeof(float) / sizeof(Item)) {
        __builtin_prefetch(items + index);
    }
}

HWY_INLINE size_t later_in_list(const uint32_t& entry) {
    return *(&entry + kListLead);
}

inline void stage_relations(const RelationJob& job) {
    const std::span<const uint32_t> rows = job.used_rows;
    const bool rounds = job.weight_scale > 0;
    size_t fetched = 0;
    for (size_t index = 0; index < rows.size(); ++index) {
        for (; fetched < std::min(index + kLeadRows, rows.size()); ++fetched) {
            if (rounds || !job.rows.backlog->owed_by(rows[fetched]).empty()) {
                prefetch_for_reading(job.rows, rows[fetched]);
            }
        }
        const size_t offset = rows[index] * kTileWidth;
        catch_up_row(job.rows, rows[index]);
        if (job.integers.bytes) {
            round_row(job.rows.weights + offset, job.weight_scale, job.integers.bytes + offset);
        } else if (job.integers.shorts) {
            round_row(job.rows.weights + offset, job.weight_scale, job.integers.shorts + offset);
        }
    }
}

HWY_INLINE void add_short_relations(const int16_t* table, std::span<const uint32_t> rows, IntegerSums& sums) {
    for (const uint32_t& row : rows) {
        prefetch_soon<kTileWidth>(table + later_in_list(row) * kTileWidth);
        add_integer_row(table + row * kTileWidth, sums);
    }
}

// Sums the high bytes, and the whole numbers, from which the sum of the low bytes follows. 16 bits hold
// either.
HWY_INLINE void sum_byte_relations(const int8_t* table, std::span<const uint32_t> rows, IntegerSums& sums) {
    HWY_UNROLL(16)
    for (size_t index = 0; index < sums.size(); ++index) {
        sums[index] = hn::Set(kShortTag, static_cast<int16_t>(index % 2 * -kLowByteOffset * rows.size()));
    }
    for (const uint32_t& row : rows) {
        prefetch_soon<kTileWidth>(table + later_in_list(row) * kTileWidth);
        const auto* pairs = reinterpret_cast<const int16_t*>(table + row * kTileWidth);
        HWY_UNROLL(8)
        for (size_t index = 0; index < sums.size(); index += 2) {
            const Shorts pair = load_integers(pairs + index * kLanes);
            sums[index] = hn::Add(sums[index], hn::ShiftRight<8>(pair));
            sums[index + 1] = hn::Add(sums[index + 1], pair);
        }
    }
    HWY_UNROLL(8)
    for (size_t index = 0; index < sums.size(); index += 2) {
        sums[index + 1] = hn::Sub(sums[index + 1], hn::ShiftLeft<8>(sums[index]));
    }
}

// Leaves the bias plus a view's relation rows in `sums`.
HWY_NOINLINE inline void sum_relations(const TileJob& job, size_t slot, float* sums) {
    for (size_t column = 0; column < kHalfTile; column += kStripStep) {
        const float* table = job.relation_weights + column;
        Strip strip;
        load_strip(job.bias + column, strip);
        for (const uint32_t& row : job.relations->rows_of(slot)) {
            prefetch_soon<kStripStep>(table + later_in_list(row) * kTileWidth);
            prefetch_soon<kStripStep>(table + later_in_list(row) * kTileWidth + kHalfTile);
            add_to_strip(table + row * kTileWidth, strip);
        }
        store_strip(strip, sums + column);
    }
}

inline void backward_relations(const RelationJob& job) {
    const RowTile tile = job.rows;
    HWY_ALIGN std::array<float, kTileWidth> gradient;
    const std::span<const uint32_t> rows = job.used_rows;
    size_t fetched = 0;
    for (size_t index = 0; index < rows.size(); ++index) {
        for (; tile.rule != nullptr && fetched < std::min(index + kLeadRows, rows.size()); ++fetched) {
            prefetch_state(tile.arrays, rows[fetched], tile.rule->reads());
        }
        for (size_t column = 0; column < kHalfTile; column += kStripStep) {
            const Packed* gradients = job.sum_gradients + column;
            Strip strip;
            zero_strip(strip);
            for (const uint32_t& user : job.plan->users_of(rows[index])) {
                prefetch_soon<kStripStep>(gradients + later_in_list(user) * kHalfTile);
                add_packed(gradients + user * kHalfTile, strip);
            }
            store_strip(strip, gradient.data() + column);
        }
        finish_row(tile, rows[index], gradient.data());
    }
    hwy::FlushStream();
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
