// The activations of the transformer on one view of one tile, and their gradients. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

template <Activation kActivation>
struct TileActivation {
    static constexpr bool kIsPairwise = kActivation == Activation::pairwise;
    static constexpr size_t kWidth = kIsPairwise ? kTileWidth / 2 : kTileWidth;

    // The activations from `column` on.
    HWY_INLINE Vector forward(const float* sums, size_t column) const {
        const Vector value = clip(load(sums + column));
        if constexpr (kIsPairwise) {
            return hn::Mul(hn::Mul(value, clip(load(sums + kWidth + column))), splat(product_scale));
        } else if constexpr (kActivation == Activation::clipped_squared) {
            return hn::Mul(value, value);
        } else {
            return value;
        }
    }

    // Turns those activations' gradient into that of the sums that they came from.
    HWY_INLINE void backward(const float* sums, size_t column, Vector gradient, float* sum_gradients) const {
        const Vector sum = load(sums + column);
        if constexpr (kIsPairwise) {
            const Vector partner = load(sums + kWidth + column);
            const Vector scaled = hn::Mul(gradient, splat(product_scale));
            store(unclip(sum, hn::Mul(scaled, clip(partner))), sum_gradients + column);
            store(unclip(partner, hn::Mul(scaled, clip(sum))), sum_gradients + kWidth + column);
        } else if constexpr (kActivation == Activation::clipped_squared) {
            store(unclip(sum, hn::Mul(gradient, hn::Add(sum, sum))), sum_gradients + column);
        } else {
            store(unclip(sum, gradient), sum_gradients + column);
        }
    }

    HWY_INLINE void forward_row(const float* sums, float* activations) const {
        HWY_UNROLL(8)
        for (size_t column = 0; column < kWidth; column += kLanes) {
            store(forward(sums, column), activations + column);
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
          sum_gradients(activation_gradients + kBlockViews * kTileWidth),
          table(sum_gradients + kChunkViews * kTileWidth) {}

    float* activations;           // Of a block.
    float* activation_gradients;  // Of a block.
    float* sum_gradients;         // Of a chunk.
    float* table;                 // A bucket's rows: their weights forward, their gradients backward.
};

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
