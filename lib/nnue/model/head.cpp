#include "nnue/model/head.h"

#include <optional>
#include <utility>

#include "core/bytes.h"
#include "core/error.h"

namespace plyline::nnue {
namespace {

constexpr uint32_t kBlock = HeadProgram::kBlock;

// Gives each value of a head its place in the line.
class Placer {
public:
    // The parts of a concatenation are made in their places there, if they are free to be and come in order.
    explicit Placer(const std::vector<Operation>& operations)
        : operations_(operations), values_(operations.size()) {
        const auto is_free = [&](uint32_t value) {
            const OperationKind kind = operations[value].kind;
            return kind != OperationKind::affine && kind != OperationKind::slice && !values_[value].whole;
        };
        for (uint32_t value = 0; value < operations.size(); ++value) {
            const Operation& operation = operations[value];
            values_[value].first_writer = value;
            if (operation.kind == OperationKind::concatenate && is_free(operation.first) &&
                is_free(operation.second) && operation.first < values_[operation.second].first_writer) {
                values_[operation.first].whole = values_[operation.second].whole = value;
                values_[value].first_writer = values_[operation.first].first_writer;
            }
        }
    }

    uint32_t take(uint32_t width) {
        return std::exchange(end_, end_ + static_cast<uint32_t>(round_up(width, kBlock)));
    }
    uint32_t end() const { return end_; }
    bool is_made_by_its_parts(uint32_t value) const { return values_[value].first_writer != value; }

    uint32_t place_of(uint32_t value) {
        const Operation& operation = operations_[value];
        if (operation.kind == OperationKind::slice) {
            return place_of(operation.first) + operation.parameter;
        }
        if (const std::optional<uint32_t> whole = values_[value].whole) {
            const uint32_t front = operations_[*whole].first;
            return place_of(*whole) + (value == front ? 0 : operations_[front].width);
        }
        if (!values_[value].place) {
            values_[value].place =
                take(operation.width + (operation.kind == OperationKind::concatenate ? kBlock : 0));
        }
        return *values_[value].place;
    }

    bool has_its_blocks_alone(uint32_t value) {
        return place_of(value) % kBlock == 0 &&
               (values_[value].place || operations_[value].width % kBlock == 0);
    }

private:
    struct Placed {
        std::optional<uint32_t> whole;  // The concatenation that it lies in,
        std::optional<uint32_t> place;  // or its own room.
        uint32_t first_writer = 0;
    };

    const std::vector<Operation>& operations_;
    std::vector<Placed> values_;
    uint32_t end_ = 0;
};

}  // namespace

Head::Value Head::append(const Operation& operation) {
    operations.push_back(operation);
    return static_cast<Value>(operations.size() - 1);
}

Head::Value Head::affine(Value input, DenseLayer layer) {
    layer.inputs = operations.empty() ? 0 : operations.at(input).width;
    layers.push_back(layer);
    return append({OperationKind::affine, static_cast<uint32_t>(layer.outputs), input, input,
                   static_cast<uint32_t>(layers.size() - 1)});
}

Head::Value Head::activate(Value input, ActivationFunction function) {
    return append({OperationKind::activate, operations.at(input).width, input, input, 0, function});
}

Head::Value Head::shift(Value input, uint8_t bits) {
    const Value value = activate(input, {});
    operations[value].shift = bits;
    return value;
}

Head::Value Head::to_floats(Value input) {
    const Value value = activate(input, {});
    operations[value].makes_floats = true;
    return value;
}

Head::Value Head::combine(OperationKind kind, Value one, Value other) {
    const uint32_t width = operations.at(one).width;
    if (operations.at(other).width != width) {
        throw Error("a head cannot combine {} values with {}", width, operations[other].width);
    }
    return append({kind, width, one, other});
}

Head::Value Head::slice(Value input, uint32_t start, uint32_t width) {
    if (start + width > operations.at(input).width) {
        throw Error("a head cannot take {} values from {} on, out of {}", width, start,
                    operations[input].width);
    }
    return append({OperationKind::slice, width, input, input, start});
}

Head::Value Head::concatenate(Value front, Value back) {
    return append(
        {OperationKind::concatenate, operations.at(front).width + operations.at(back).width, front, back});
}

Head::Value Head::dual(Value input, float ceiling, float square_scale) {
    const Value squares = activate(input, {Activation::clipped_square, ceiling, square_scale});
    return concatenate(squares, activate(input, {Activation::crelu, ceiling}));
}

HeadProgram::HeadProgram(const Head& head) {
    Placer placer(head.operations);
    const auto copy = [&](uint32_t value, uint32_t target) {
        const uint32_t source = placer.place_of(value);
        steps.push_back({{OperationKind::activate, head.operations[value].width, source, source}, target});
        return target;
    };
    for (uint32_t value = 0; value < head.operations.size(); ++value) {
        const Operation& operation = head.operations[value];
        output = placer.place_of(value);
        if (operation.kind == OperationKind::concatenate && !placer.is_made_by_its_parts(value)) {
            copy(operation.first, output);
            copy(operation.second, output + head.operations[operation.first].width);
        } else if (operation.kind != OperationKind::concatenate && operation.kind != OperationKind::slice) {
            Step step = {operation, output};
            step.first = placer.place_of(operation.first);
            step.second = placer.place_of(operation.second);
            if (operation.kind == OperationKind::affine && !placer.has_its_blocks_alone(operation.first)) {
                step.first = copy(operation.first, placer.take(head.operations[operation.first].width));
            }
            steps.push_back(step);
        }
    }
    line_width = placer.end();
}

}  // namespace plyline::nnue
