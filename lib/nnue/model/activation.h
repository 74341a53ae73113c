// Every activation with its derivative, for all the trainers and evaluators.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/formula.h"

namespace plyline::nnue {

enum class Activation : uint8_t {
    identity,
    negate,
    relu,
    crelu,
    screlu,
    clipped_square,
    hard_swish,
    squared_relu
};

struct NamedActivation {
    std::string_view name;
    Activation kind;
};

// Those that a net's options can name. The first is the default.
inline constexpr auto kNamedActivations = std::to_array<NamedActivation>({
    {"screlu", Activation::screlu},
    {"crelu", Activation::crelu},
    {"relu", Activation::relu},
    {"squared-relu", Activation::squared_relu},
    {"hard-swish", Activation::hard_swish},
});

struct ActivationFunction {
    Activation kind = Activation::identity;
    float ceiling = 1;       // Of those that clip.
    float square_scale = 1;  // clipped_square multiplies by this before it clips.
};

// Added before an activation is rounded down, so that an integer does not fall by a float's error.
inline constexpr float kFloorMargin = 1e-4F;

// Training can round to multiples of `unit`, 1 over `scale`. A scale of 0 leaves values as they are.
struct QuantisationScale {
    constexpr explicit QuantisationScale(float steps = 0) : scale(steps), unit(steps > 0 ? 1 / steps : 1) {}

    template <typename Real>
    PLYLINE_FORMULA Real steps_in(const Real& value) const {
        return floor(value * scale + kFloorMargin);
    }

    template <typename Real>
    PLYLINE_FORMULA Real round_down(const Real& value) const {
        return scale > 0 ? steps_in(value) * unit : value;
    }

    float scale;
    float unit;
};

// The gradient passes at both ends of the range, as in PyTorch.
template <typename Real>
PLYLINE_FORMULA Differentiated<Real> crelu(const Real& value, float ceiling) {
    const Real clipped = clamped(value, 0.0F, ceiling);
    return {clipped, where(clipped == value, Real(1), Real(0))};
}

// Gradients pass straight through the rounding.
template <typename Real>
PLYLINE_FORMULA Differentiated<Real> activate(const ActivationFunction& function,
                                              const QuantisationScale& rounding, const Real& x) {
    switch (function.kind) {
        case Activation::identity:
            break;
        case Activation::negate:
            return {-x, -1};
        case Activation::relu:
            return {clamp_min(x, 0), where(x > 0, Real(1), Real(0))};
        case Activation::crelu:
            return crelu(rounding.round_down(x), function.ceiling);
        case Activation::screlu: {
            const Differentiated<Real> clipped = crelu(rounding.round_down(x), function.ceiling);
            return {clipped.value * clipped.value, 2 * clipped.value * clipped.derivative};
        }
        case Activation::squared_relu:
            return {clamp_min(x, 0) * x, 2 * clamp_min(x, 0)};
        case Activation::hard_swish: {
            const Differentiated<Real> gate = crelu<Real>(x / 6 + 0.5F, 1);
            return {x * gate.value, gate.value + x * gate.derivative / 6};
        }
        case Activation::clipped_square: {
            const Differentiated<Real> clipped =
                crelu(rounding.round_down(x * x * function.square_scale), function.ceiling);
            return {clipped.value, 2 * function.square_scale * x * clipped.derivative};
        }
    }
    return {x, 1};
}

// That of the feature transformer, which the sparse kernels have built in. `pairwise` multiplies each clipped
// sum of the first half by its partner in the second.
enum class TransformerActivation : uint8_t { crelu, screlu, pairwise };

struct TransformerFunction {
    TransformerActivation kind = TransformerActivation::crelu;
    float ceiling = 1;
    float product_scale = 1;  // Of pairwise products.

    constexpr bool is_pairwise() const { return kind == TransformerActivation::pairwise; }

    // With the derivative by `sum`. Only pairwise products are rounded.
    template <typename Real>
    PLYLINE_FORMULA Differentiated<Real> operator()(const Real& sum, const Real& partner,
                                                    const QuantisationScale& rounding) const {
        const Differentiated<Real> own = crelu(sum, ceiling);
        if (is_pairwise()) {
            const Real other = crelu(partner, ceiling).value;
            return {rounding.round_down(own.value * other * product_scale),
                    other * product_scale * own.derivative};
        }
        return kind == TransformerActivation::crelu
                   ? own
                   : Differentiated<Real>{own.value * own.value, 2 * own.value * own.derivative};
    }
};

}  // namespace plyline::nnue
