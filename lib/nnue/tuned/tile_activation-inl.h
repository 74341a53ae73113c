// The activations of the transformer on one view of one tile, and their gradients. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

HWY_INLINE Shorts load_sums(const Packed* row) {
    return hn::BitCast(kShortTag, load(row));
}

// A column from each half of a tile's row.
struct Columns {
    Vector first;
    Vector second;
};

// Float sums are kept for the backward pass as multiples of 1 over this.
inline constexpr float kKeptScale = 16384;

// A pairwise activation has only a first half; the second is then zero, and is never stored.
template <TransformerActivation kActivation, bool kRoundsDown = false>
struct TileActivation {
    static constexpr bool kIsPairwise = kActivation == TransformerActivation::pairwise;
    static constexpr bool kHasIntegerValues = kRoundsDown || kActivation == TransformerActivation::crelu;
    static constexpr size_t kWidth = kIsPairwise ? kHalfTile : kTileWidth;

    explicit TileActivation(const TileJob& job)
        : ceiling(job.shape->activation.ceiling),
          product_scale(kIsPairwise ? job.shape->activation.product_scale : 1),
          unit(1 / (job.weight_scale > 0 ? job.weight_scale : kKeptScale)),
          integer_ceiling(static_cast<int16_t>(std::lround(ceiling / unit))),
          rounding(job.activation_scale) {}

    // Rounding must not bring a sum that was clipped back into range, where it would get a gradient.
    HWY_INLINE Shorts keep(Columns sums) const {
        const auto marked = [this](Vector sum) HWY_ATTR {
            return hn::IfThenElse(hn::Eq(clip(sum, ceiling), sum), sum, hn::CopySign(splat(2), sum));
        };
        return round_pair(marked(sums.first), marked(sums.second), kKeptScale);
    }

    // These two give the activations in multiples of value_unit(), which their user applies once to many.
    HWY_INLINE Columns forward(Columns sums) const {
        return of_clipped({hn::Mul(clip(sums.first, ceiling), splat(1 / unit)),
                           hn::Mul(clip(sums.second, ceiling), splat(1 / unit))});
    }

    HWY_INLINE Columns forward(Shorts sums) const { return of_clipped(widen(clip_integers(sums))); }

    float value_unit() const {
        const float unrounded = kActivation == TransformerActivation::crelu ? unit : product_unit();
        return kRoundsDown ? rounding.unit : unrounded;
    }

    // Turns the activations' gradient, times gradient_unit(), into that of the sums.
    HWY_INLINE Words backward(Shorts sums, Columns gradient) const {
        const Shorts clipped = clip_integers(sums);
        const Columns values = widen(clipped);
        if constexpr (kIsPairwise) {
            gradient = {hn::Mul(gradient.first, values.second), hn::Mul(gradient.first, values.first)};
        } else if constexpr (kActivation == TransformerActivation::screlu) {
            gradient = {hn::Mul(gradient.first, values.first), hn::Mul(gradient.second, values.second)};
        }
        return pack(gradient.first, gradient.second, hn::Eq(clipped, sums));
    }

    float gradient_unit() const {
        const float factor = kIsPairwise ? product_scale : 2;
        return kActivation == TransformerActivation::crelu ? 1 : factor * unit;
    }

    HWY_INLINE Shorts clip_integers(Shorts sums) const {
        return hn::Min(hn::Max(sums, hn::Zero(kShortTag)), hn::Set(kShortTag, integer_ceiling));
    }

    // Of numbers that are not negative.
    static HWY_INLINE Columns widen(Shorts pairs) {
        const Ints words = hn::BitCast(kIntTag, pairs);
        return {hn::ConvertTo(kTag, hn::ShiftRight<16>(words)),
                hn::ConvertTo(kTag, hn::And(words, hn::Set(kIntTag, 0xFFFF)))};
    }

    float product_unit() const { return unit * unit * product_scale; }

    // `clipped` counts in units.
    HWY_INLINE Columns of_clipped(Columns clipped) const {
        if constexpr (kRoundsDown) {
            const Real product = hn::Mul(hn::Mul(clipped.first, clipped.second), splat(product_unit()));
            return {rounding.steps_in(product).vector, hn::Zero(kTag)};
        } else if constexpr (kIsPairwise) {
            return {hn::Mul(clipped.first, clipped.second), hn::Zero(kTag)};
        } else if constexpr (kActivation == TransformerActivation::screlu) {
            return {hn::Mul(clipped.first, clipped.first), hn::Mul(clipped.second, clipped.second)};
        }
        return clipped;
    }

    float largest() const {
        return kActivation == TransformerActivation::crelu ? ceiling : ceiling * ceiling * product_scale;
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
    float unit;  // Of the integer sums.
    int16_t integer_ceiling;
    QuantisationScale rounding;
};

// Calls pass(activation) with the shape's activation as a type.
template <typename Pass>
void with_activation(const TileJob& job, const Pass& pass) {
    if (job.shape->activation.kind == TransformerActivation::pairwise && job.activation_scale > 0) {
        pass(TileActivation<TransformerActivation::pairwise, true>(job));
    } else if (job.shape->activation.kind == TransformerActivation::pairwise) {
        pass(TileActivation<TransformerActivation::pairwise>(job));
    } else if (job.shape->activation.kind == TransformerActivation::screlu) {
        pass(TileActivation<TransformerActivation::screlu>(job));
    } else {
        pass(TileActivation<TransformerActivation::crelu>(job));
    }
}

// The parts of a tile job's scratch space.
struct TileScratch {
    explicit TileScratch(const TileJob& job)
        : activations(job.scratch),
          activation_gradients(activations + kBlockViews * kTileWidth),
          table(activation_gradients + kBlockViews * kTileWidth),
          paired_gradients(reinterpret_cast<Packed*>(table + job.shape->features->bucket_rows * kTileWidth)),
          paired_activations(reinterpret_cast<Packed*>(activations)),
          first_sums(activation_gradients),
          integer_bias(reinterpret_cast<int16_t*>(first_sums + kTileWidth)),
          integer_table(reinterpret_cast<int16_t*>(table)) {}

    float* activations;           // Of a block.
    float* activation_gradients;  // Of a block.
    float* table;                 // A bucket's rows: their weights forward, their gradients backward.
    Packed* paired_gradients;     // Of a block's products.

    // These overlie the first three.
    Packed* paired_activations;
    float* first_sums;  // Of one view, before the rows in `table`.
    int16_t* integer_bias;
    int16_t* integer_table;
};

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
