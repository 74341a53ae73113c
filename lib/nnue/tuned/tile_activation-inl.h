// The activations of the transformer on one view of one tile, and their gradients. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// A column from each half of a tile's row.
struct Columns {
    Vector first;
    Vector second;
};

HWY_INLINE Columns load_columns(const Packed* row) {
    const Words words = load(row);
    return {high_half(words), low_half(words)};
}

// A pairwise activation has only a first half; the second is then zero, and is never stored.
template <Activation kActivation, bool kRoundsDown = false>
struct TileActivation {
    static constexpr bool kIsPairwise = kActivation == Activation::pairwise;
    static constexpr size_t kWidth = kIsPairwise ? kHalfTile : kTileWidth;

    explicit TileActivation(const TileJob& job)
        : ceiling(static_cast<float>(job.shape->transformer_ceiling)),
          product_scale(static_cast<float>(job.shape->product_scale)),
          grid(job.activation_grid) {}

    // Rounding must not bring a sum that was clipped back into range, where it would get a gradient.
    HWY_INLINE Words pack_sums(Vector first, Vector second) const {
        return pack(hn::IfThenElse(hn::Gt(first, splat(ceiling)), splat(2), first),
                    hn::IfThenElse(hn::Gt(second, splat(ceiling)), splat(2), second));
    }

    HWY_INLINE Columns forward(Columns sums) const {
        const Columns clipped = {clip(sums.first, ceiling), clip(sums.second, ceiling)};
        if constexpr (kIsPairwise) {
            const Vector product = hn::Mul(hn::Mul(clipped.first, clipped.second), splat(product_scale));
            return {kRoundsDown ? grid.round_down(product) : product, hn::Zero(kTag)};
        } else if constexpr (kActivation == Activation::clipped_squared) {
            return {hn::Mul(clipped.first, clipped.first), hn::Mul(clipped.second, clipped.second)};
        } else {
            return clipped;
        }
    }

    // Turns the activations' gradient into that of the sums.
    HWY_INLINE Words backward(Columns sums, Columns gradient) const {
        if constexpr (kIsPairwise) {
            const Vector scaled = hn::Mul(gradient.first, splat(product_scale));
            gradient = {hn::Mul(scaled, clip(sums.second, ceiling)),
                        hn::Mul(scaled, clip(sums.first, ceiling))};
        } else if constexpr (kActivation == Activation::clipped_squared) {
            gradient = {hn::Mul(gradient.first, hn::Add(sums.first, sums.first)),
                        hn::Mul(gradient.second, hn::Add(sums.second, sums.second))};
        }
        return pack(unclip(sums.first, ceiling, gradient.first),
                    unclip(sums.second, ceiling, gradient.second));
    }

    // Of a row that is kWidth wide.
    static HWY_INLINE Columns load_activated(const float* row) {
        return {load(row), kIsPairwise ? hn::Zero(kTag) : load(row + kHalfTile)};
    }

    static HWY_INLINE void store_activated(Columns values, float* row) {
        store(values.first, row);
        if constexpr (!kIsPairwise) {
            store(values.second, row + kHalfTile);
        }
    }

    float ceiling;
    float product_scale;
    Grid grid;
};

// Calls Pass::run(job, activation) with the shape's activation as a type.
template <typename Pass>
void with_activation(const TileJob& job) {
    if (job.shape->activation == Activation::pairwise && job.activation_grid > 0) {
        Pass::run(job, TileActivation<Activation::pairwise, true>(job));
    } else if (job.shape->activation == Activation::pairwise) {
        Pass::run(job, TileActivation<Activation::pairwise>(job));
    } else if (job.shape->activation == Activation::clipped_squared) {
        Pass::run(job, TileActivation<Activation::clipped_squared>(job));
    } else {
        Pass::run(job, TileActivation<Activation::clipped>(job));
    }
}

// The parts of a tile job's scratch space.
struct TileScratch {
    explicit TileScratch(const TileJob& job)
        : activations(job.scratch),
          activation_gradients(activations + kBlockViews * kTileWidth),
          table(activation_gradients + kBlockViews * kTileWidth),
          first_sums(activation_gradients),
          whole_bias(reinterpret_cast<int16_t*>(first_sums + kTileWidth)),
          whole_table(reinterpret_cast<int16_t*>(table)) {}

    float* activations;           // Of a block.
    float* activation_gradients;  // Of a block.
    float* table;                 // A bucket's rows: their weights forward, their gradients backward.

    // The forward pass has these instead of the last two.
    float* first_sums;  // Of one view, before the rows in `table`.
    int16_t* whole_bias;
    int16_t* whole_table;
};

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
