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

// Rounding must not bring a sum that was clipped back into range, where it would get a gradient.
HWY_INLINE Words pack_sums(Vector first, Vector second) {
    return pack(hn::IfThenElse(hn::Gt(first, splat(1)), splat(2), first),
                hn::IfThenElse(hn::Gt(second, splat(1)), splat(2), second));
}

// A pairwise activation has only a first half; the second is then zero, and is never stored.
template <Activation kActivation>
struct TileActivation {
    static constexpr bool kIsPairwise = kActivation == Activation::pairwise;
    static constexpr size_t kWidth = kIsPairwise ? kHalfTile : kTileWidth;

    HWY_INLINE Columns forward(Columns sums) const {
        const Columns clipped = {clip(sums.first), clip(sums.second)};
        if constexpr (kIsPairwise) {
            return {hn::Mul(hn::Mul(clipped.first, clipped.second), splat(product_scale)), hn::Zero(kTag)};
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
            gradient = {hn::Mul(scaled, clip(sums.second)), hn::Mul(scaled, clip(sums.first))};
        } else if constexpr (kActivation == Activation::clipped_squared) {
            gradient = {hn::Mul(gradient.first, hn::Add(sums.first, sums.first)),
                        hn::Mul(gradient.second, hn::Add(sums.second, sums.second))};
        }
        return pack(unclip(sums.first, gradient.first), unclip(sums.second, gradient.second));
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

    float product_scale;
};

// Calls Pass::run(job, activation) with the shape's activation as a type.
template <typename Pass>
void with_activation(const TileJob& job) {
    const auto product_scale = static_cast<float>(job.shape->product_scale);
    if (job.shape->activation == Activation::pairwise) {
        Pass::run(job, TileActivation<Activation::pairwise>{product_scale});
    } else if (job.shape->activation == Activation::clipped_squared) {
        Pass::run(job, TileActivation<Activation::clipped_squared>{product_scale});
    } else {
        Pass::run(job, TileActivation<Activation::clipped>{product_scale});
    }
}

// The parts of a tile job's scratch space.
struct TileScratch {
    explicit TileScratch(const TileJob& job)
        : activations(job.scratch),
          activation_gradients(activations + kBlockViews * kTileWidth),
          table(activation_gradients + kBlockViews * kTileWidth) {}

    float* activations;           // Of a block.
    float* activation_gradients;  // Of a block.
    float* table;                 // A bucket's rows: their weights forward, their gradients backward.
};

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
