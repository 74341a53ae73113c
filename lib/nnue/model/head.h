// The head of an NNUE, from the feature transformer's activations to the net's output, as a list of
// operations.
#pragma once

#include <vector>

#include "nnue/model/activation.h"

namespace plyline::nnue {

// Every stack, or output bucket, has its own weights.
struct DenseLayer {
    size_t inputs = 0;
    size_t outputs = 0;
    bool has_shared_part = false;  // In training, a part that all stacks share is added to their own.
    bool has_bias = true;
};

enum class OperationKind : uint8_t { affine, activate, add, multiply, slice, concatenate };

struct Operation {
    OperationKind kind = OperationKind::affine;
    uint32_t width = 0;  // Of its result.
    // Its operands; an operation of one has that twice.
    uint32_t first = 0;
    uint32_t second = 0;
    uint32_t parameter = 0;  // Which layer it applies, or where its slice starts.
    ActivationFunction activation;
    // What an engine does at an identity: it shifts its integers right, or turns them into floats.
    uint8_t shift = 0;
    bool makes_floats = false;
};

// The first operation applies the first layer to the transformer's activations, and the last makes the
// output.
class Head {
public:
    using Value = uint32_t;  // The number of the operation that makes it.
    static constexpr Value kTransformer = 0;

    // The first call takes kTransformer.
    Value affine(Value input, DenseLayer layer);
    Value activate(Value input, ActivationFunction function);
    Value shift(Value input, uint8_t bits);
    Value to_floats(Value input);
    Value add(Value one, Value other) { return combine(OperationKind::add, one, other); }
    Value multiply(Value one, Value other) { return combine(OperationKind::multiply, one, other); }
    Value slice(Value input, uint32_t start, uint32_t width);
    Value concatenate(Value front, Value back);
    // Clipped squares and then clipped values, in Stockfish's order.
    Value dual(Value input, float ceiling = 1, float square_scale = 1);

    std::vector<Operation> operations;
    std::vector<DenseLayer> layers;

private:
    Value append(const Operation& operation);
    Value combine(OperationKind kind, Value one, Value other);
};

// A head as the back ends run it. All its values lie in one line of numbers for each position, so slices and
// concatenations have become places in that line, and each of those has a gradient in a second line.
//
// A step may write zeros after its result, up to a whole block; nothing that is still needed lies there. A
// layer's inputs and outputs start on a block, and zeros fill their last one.
struct HeadProgram {
    static constexpr uint32_t kBlock = 16;

    // Its operands are places in the line.
    struct Step : Operation {
        uint32_t result = 0;
    };

    explicit HeadProgram(const Head& head);

    std::vector<Step> steps;
    uint32_t line_width = 0;
    uint32_t output = 0;
};

template <typename Real>
struct Partials {
    Real value;
    Real by_first;
    Real by_second;
};

// Any step but an affine one, on one element.
template <typename Real>
PLYLINE_FORMULA Partials<Real> element_wise(const Operation& step, const QuantisationScale& rounding,
                                            const Real& first, const Real& second) {
    if (step.kind == OperationKind::add) {
        return {first + second, 1, 1};
    }
    if (step.kind == OperationKind::multiply) {
        return {first * second, second, first};
    }
    const Differentiated<Real> activated = activate(step.activation, rounding, first);
    return {activated.value, activated.derivative, 0};
}

}  // namespace plyline::nnue
