// The optimiser's steps of the transformer's rows, and the summing of gradients. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

using train::HWY_NAMESPACE::kernel_for;
using train::HWY_NAMESPACE::load_state;

HWY_INLINE void update_row(const RowTile& tile, size_t row, const float* gradient) {
    kernel_for<train::HWY_NAMESPACE::UpdateVectors>(tile.rule->form)(
        *tile.rule, tile.arrays, row * kTileWidth, {gradient, kTileWidth});
}

// Takes steps with a gradient of zero. Four vectors go together, since each step waits for the one before.
template <train::Form kForm>
struct ReplaySteps {
    static void run(const train::SlotArrays tile, size_t row, std::span<const HostRule> steps,
                    train::SlotSet owed) {
        const train::SlotSet slots = train::Rule{kForm}.reads() | (owed & set_of(Slot::slow_weights));
        const train::SlotSet changed = steps.size() == 1 ? steps.front().writes() : slots;
        for (size_t offset = row * kTileWidth; offset < (row + 1) * kTileWidth; offset += 4 * kLanes) {
            const auto part = [&](size_t index)
                                  HWY_ATTR { return load_state(tile, offset + index * kLanes, slots); };
            std::array parts = {part(0), part(1), part(2), part(3)};
            for (const HostRule& step : steps) {
                train::HWY_NAMESPACE::with_known_form<kForm>(
                    step, [&](const HostRule& rule) HWY_ATTR __attribute__((always_inline)) {
                        HWY_UNROLL(4)
                        for (train::WeightState<Real>& state : parts) {
                            take_step(rule, train::NormEffects<float>{1, rule.norm.usual_gradient}, state,
                                      Real(0), 0.0F);
                        }
                    });
            }
            HWY_UNROLL(4)
            for (size_t index = 0; index < parts.size(); ++index) {
                train::HWY_NAMESPACE::store_state(parts[index], tile, offset + index * kLanes,
                                                  slots & changed);
            }
        }
    }
};

inline void catch_up_row(const RowTile& tile, size_t row) {
    if (const std::span<const HostRule> steps = tile.backlog->owed_by(row); !steps.empty()) {
        kernel_for<ReplaySteps>(steps.front().form)(tile.arrays, row, steps,
                                                    tile.backlog->slots_owed_by(row));
    }
}

// Whether steps without gradient or decay leave the row as it is. So they do one that no batch has used, and
// many a threat can never occur.
inline bool is_at_rest(const RowTile& tile, size_t row) {
    const std::span<const HostRule> steps = tile.backlog->owed_by(row);
    const train::SlotSet slots = tile.backlog->slots_owed_by(row);
    const Vector limit = splat(steps.front().limit);
    for (size_t offset = row * kTileWidth; offset < (row + 1) * kTileWidth; offset += kLanes) {
        const auto [weight, first, second, slow, other] = load_state(tile.arrays, offset, slots);
        const Vector moments = hn::Or3(first.vector, second.vector, other.vector);
        const Vector excess = hn::Xor(clamp(weight.vector, hn::Neg(limit), limit), weight.vector);
        const Vector lead =
            hn::Xor(weight.vector, (slots & set_of(Slot::slow_weights)) != 0 ? slow.vector : weight.vector);
        if (!hn::AllTrue(kWordTag,
                         hn::Eq(hn::BitCast(kWordTag, hn::Or3(moments, excess, lead)), hn::Zero(kWordTag)))) {
            return false;
        }
    }
    return true;
}

inline void catch_up_rows(const RowTile& tile, Range rows) {
    const bool decays = tile.backlog->decays();
    for (size_t row = rows.begin; row < rows.end; ++row) {
        if (!tile.backlog->owed_by(row).empty() && (decays || !is_at_rest(tile, row))) {
            catch_up_row(tile, row);
        }
    }
}

inline void update_rows(const RowTile& tile, std::span<const uint32_t> rows) {
    size_t fetched = 0;
    for (size_t index = 0; index < rows.size(); ++index) {
        for (; fetched < std::min(index + kLeadRows, rows.size()); ++fetched) {
            prefetch_state(tile.arrays, rows[fetched], tile.rule->reads());
            prefetch_row(tile.gradient + rows[fetched] * kTileWidth);
        }
        catch_up_row(tile, rows[index]);
        update_row(tile, rows[index], tile.gradient + rows[index] * kTileWidth);
    }
}

// Takes a row's gradient that is complete for this batch. Given a rule, it goes straight to the optimiser.
// Otherwise it is stored past the caches, or added to earlier batches'.
HWY_INLINE void finish_row(const RowTile& tile, size_t row, const float* gradient) {
    if (tile.rule) {
        update_row(tile, row, gradient);
    }
    if (tile.squared_norms == nullptr) {
        return;
    }
    float* stored = tile.gradient + row * kTileWidth;
    const bool adds = tile.has_gradient[row] != 0;
    Vector squares = hn::Zero(kTag);
    for (size_t column = 0; column < kTileWidth; column += kLanes) {
        const Vector value = load(gradient + column);
        const Vector sum = adds ? hn::Add(value, load(stored + column)) : value;
        if (tile.rule == nullptr) {
            hn::Stream(sum, kTag, stored + column);
        }
        squares = hn::MulAdd(sum, sum, squares);
    }
    tile.squared_norms[row] = hn::ReduceSum(kTag, squares);
}

inline void add_copies(const float* first, size_t copies, size_t stride, std::span<float> sum,
                       bool keeps_sum) {
    for (size_t index = 0; index < sum.size(); index += kLanes) {
        Vector total = keeps_sum ? load(&sum[index]) : hn::Zero(kTag);
        for (size_t copy = 0; copy < copies; ++copy) {
            total = hn::Add(total, load(first + copy * stride + index));
        }
        store(total, &sum[index]);
    }
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
