#include "nnue/engine/integer_head.h"

#include <cmath>
#include <numeric>

#include "core/bytes.h"

namespace plyline::nnue {
namespace {

constexpr size_t kBlock = HeadProgram::kBlock;
static_assert(kBlock == kOutputBlock);

// In whole blocks, which the compiler turns into SIMD. The bytes are for a layer that the kernels do.
template <typename Function>
void map_blocks(const int32_t* values, size_t count, int32_t* results, uint8_t* bytes,
                const Function& function) {
    for (size_t first = 0; first < count; first += kBlock) {
        std::array<int32_t, kBlock> block{};
        std::transform(values + first, values + first + kBlock, block.begin(), function);
        std::ranges::copy(block, results + first);
        std::ranges::transform(block, bytes + first,
                               [](int32_t value) { return static_cast<uint8_t>(value); });
    }
}

float as_float(int32_t integer, double one) {
    return static_cast<float>(integer) * static_cast<float>(1 / one);
}

}  // namespace

IntegerHead::IntegerHead(const IntegerNet& net, const InferenceKernels* kernels)
    : net_(net), quantisation_(net.shape.quantisation), kernels_(kernels) {
    const HeadProgram program(net.shape.head);
    const TransformerArithmetic transformer(net.shape);
    const bool is_narrow = !transformer.multiplies || std::in_range<uint8_t>(transformer.ceiling);
    const Held transformed = {false, quantisation_.input_scale,
                              is_narrow ? transformer.largest_activation() : double{INFINITY}};
    std::vector<Held> line(program.line_width);
    for (const HeadProgram::Step& planned : program.steps) {
        Step step = {planned};
        if (step.kind != OperationKind::affine) {
            step.held_first = gather(step.first, step.width, line);
            step.held_second = gather(step.second, step.width, line);
        } else if (steps_.empty()) {
            step.held_first = transformed;
        } else {
            step.held_first =
                gather(step.first, static_cast<uint32_t>(net.shape.head.layers[step.parameter].inputs), line);
        }
        add_step(std::move(step), line);
    }
    output_ = program.output;
    held_output_ = line[output_];
    output_ratio_ = Ratio(quantisation_.value_divisor * net.shape.score_scale, held_output_.one);
    by_divisor_ = Ratio(1, quantisation_.value_divisor);
    integers_.resize(line.size() + kBlock);
    floats_.resize(2 * integers_.size() + net.shape.head.layers.front().inputs);
    bytes_.resize(integers_.size());
}

void IntegerHead::add_step(Step step, std::vector<Held>& line) {
    if (step.kind == OperationKind::affine) {
        plan_affine(step);
    } else if (step.held_first.is_float || step.held_second.is_float || step.makes_floats) {
        step.held_result = {.is_float = true};
    } else if (quantisation_.keeps_all_bits() || step.shift > 0) {
        plan_exactly(step);
    } else {
        plan_activation(step);
    }
    std::fill_n(&line[step.result], step.width, step.held_result);
    steps_.push_back(std::move(step));
}

// The parts of a concatenation may be held in different ways. They are then copied to a new place: as floats
// if one of them is, and else on the finest of their scales.
IntegerHead::Held IntegerHead::gather(uint32_t& place, uint32_t width, std::vector<Held>& line) {
    const std::vector<Held> parts(&line[place], &line[place] + width);
    const auto differs = [](const Held& one, const Held& next) {
        return one.is_float != next.is_float || one.one != next.one;
    };
    if (std::ranges::adjacent_find(parts, differs) == parts.end()) {
        return std::ranges::max(parts, {}, &Held::most);
    }
    const bool is_float = std::ranges::any_of(parts, &Held::is_float);
    const Held whole = {is_float, is_float ? 1 : std::ranges::max(parts, {}, &Held::one).one};
    const uint32_t source = std::exchange(place, static_cast<uint32_t>(line.size()));
    line.resize(line.size() + round_up(width, kBlock) + kBlock, whole);
    for (uint32_t start = 0, end = 0; start < width; start = end) {
        while (end < width && !differs(parts[start], parts[end])) {
            ++end;
        }
        Step copy = {{{OperationKind::activate, end - start, source + start, source + start}, place + start},
                     parts[start],
                     parts[start],
                     whole};
        copy.first_ratio = Ratio(whole.one, parts[start].one);
        copy.is_exact = !is_float;
        steps_.push_back(std::move(copy));
    }
    return whole;
}

// Integer sums are brought to their biases' scale. Those of squares so lose their extra factor.
void IntegerHead::plan_affine(Step& step) const {
    const auto& [weights, biases, rescales_biases] = quantisation_.layers[step.parameter];
    const bool is_float =
        step.held_first.is_float || weights.type == NumberType::f32 || biases.type == NumberType::f32;
    const double one = weights.scale * step.held_first.one;
    step.held_result = {is_float, rescales_biases ? one : biases.scale};
    step.held_result.one = is_float ? 1 : step.held_result.one;
    (rescales_biases ? step.first_ratio : step.ratio) =
        rescales_biases ? Ratio(one, biases.scale)
                        : Ratio(biases.scale, static_cast<long double>(weights.scale) * step.held_first.one);
    const std::vector<int32_t>& stored = net_.layers[step.parameter].weights;
    if (kernels_ && step.held_first.fits_bytes() && !stored.empty() &&
        std::ranges::all_of(stored, std::in_range<int8_t, int32_t>)) {
        step.packed = pack(step);
    } else if (kernels_ && !steps_.empty()) {
        transpose(step);
    }
}

// Nothing is rounded but by a shift, so a square or a product has the product of the scales.
void IntegerHead::plan_exactly(Step& step) {
    const auto& [kind, ceiling, square_scale] = step.activation;
    const double one = step.held_first.one;
    const auto clip_at = [&](double scale) {
        step.ceiling = static_cast<int32_t>(std::min<double>(std::round(scale * ceiling), INT32_MAX));
        return static_cast<double>(step.ceiling);
    };
    step.is_exact = true;
    Held& result = step.held_result;
    result = {false, one};
    if (step.kind == OperationKind::add) {
        result.one = std::max(one, step.held_second.one);
        step.first_ratio = Ratio(result.one, one);
        step.ratio = Ratio(result.one, step.held_second.one);
    } else if (step.kind == OperationKind::multiply || kind == Activation::squared_relu) {
        result.one = one * step.held_second.one;
    } else if (kind == Activation::identity) {
        result = {false, std::ldexp(one, -step.shift),
                  std::floor(std::ldexp(step.held_first.most, -step.shift))};
    } else if (kind == Activation::crelu) {
        result.most = clip_at(one);
    } else if (kind == Activation::screlu) {
        result = {false, one * one, std::pow(clip_at(one), 2)};
    } else if (kind == Activation::clipped_square) {
        result = {false, one * one / square_scale, clip_at(one * one / square_scale)};
    }
}

// With a hidden scale: any step that goes element by element.
void IntegerHead::plan_activation(Step& step) const {
    const double scale = step.held_first.one;
    const double one = quantisation_.hidden_scale;
    const Activation kind = step.activation.kind;
    if (kind == Activation::crelu || kind == Activation::screlu || kind == Activation::clipped_square) {
        const bool squares_sum = kind == Activation::clipped_square && quantisation_.squares_sums;
        step.ratio =
            squares_sum ? Ratio(one * step.activation.square_scale, scale * scale) : Ratio(one, scale);
        step.ceiling = static_cast<int32_t>(std::lround(one * step.activation.ceiling));
        step.held_result = kind == Activation::screlu ? Held{false, one * one}
                                                      : Held{false, one, static_cast<double>(step.ceiling)};
    } else {
        step.ratio = Ratio(step.kind == OperationKind::multiply ? 1 : scale, step.held_second.one);
        step.held_result = {false, scale};
    }
}

IntegerHead::PackedLayer IntegerHead::pack(const Step& step) const {
    const DenseLayer& layer = net_.shape.head.layers[step.parameter];
    const IntegerLayer& stored = net_.layers[step.parameter];
    PackedLayer packed = {.inputs = round_up(layer.inputs, kInputGroup),
                          .outputs = round_up(layer.outputs, kOutputBlock),
                          .has_biases = !step.held_result.is_float && step.ratio.shift() == 0};
    packed.biases.resize(net_.shape.stacks * packed.outputs);
    packed.weights = PageBuffer<int8_t>(packed.biases.size() * packed.inputs);
    for (size_t row = 0; row < net_.shape.stacks * layer.outputs; ++row) {
        const size_t packed_row = row / layer.outputs * packed.outputs + row % layer.outputs;
        const size_t lane = packed_row % kOutputBlock;
        int8_t* block = &packed.weights[(packed_row - lane) * packed.inputs];
        packed.biases[packed_row] =
            packed.has_biases ? static_cast<int32_t>(step.first_ratio(stored.biases[row])) : 0;
        for (size_t input = 0; input < layer.inputs; ++input) {
            const size_t place =
                (input / kInputGroup * kOutputBlock + lane) * kInputGroup + input % kInputGroup;
            block[place] = static_cast<int8_t>(stored.weights[row * layer.inputs + input]);
        }
    }
    return packed;
}

void IntegerHead::transpose(Step& step) const {
    const IntegerLayer& stored = net_.layers[step.parameter];
    const size_t inputs = net_.shape.head.layers[step.parameter].inputs;
    const auto fill = [&]<typename Sum>(std::vector<Sum>& columns, const auto& weights) {
        columns.resize(weights.size());
        for (size_t index = 0; index < weights.size(); ++index) {
            const size_t row = index / inputs;
            columns[(row / step.width * inputs + index % inputs) * step.width + row % step.width] =
                static_cast<Sum>(weights[index]);
        }
    };
    if (stored.weights.empty()) {
        fill(step.float_columns, stored.float_weights);
    } else if (!step.held_first.is_float) {
        fill(step.integer_columns, stored.weights);
    }
}

// A layer's padding inputs hold whatever came before; their weights are zero.
inline void IntegerHead::multiply_bytes(const Step& step, const uint8_t* inputs, size_t stack) {
    const PackedLayer& packed = *step.packed;
    const size_t first_row = stack * packed.outputs;
    const bool is_sparse = step.parameter == 0 && packed.inputs % kSparseInputMultiple == 0 &&
                           packed.inputs >= kFewestSparseInputs && packed.inputs <= kMostSparseInputs;
    (is_sparse ? kernels_->sparse : kernels_->dense)(
        {inputs, packed.inputs}, &packed.weights[first_row * packed.inputs], &packed.biases[first_row],
        {&integers_[step.result], packed.outputs});
    if (!packed.has_biases) {
        add_biases(step, stack);
    }
}

// Integers are converted into a second line.
const float* IntegerHead::floats_of(const Held& held, size_t place, const int32_t* integers, size_t count) {
    if (held.is_float) {
        return &floats_[place];
    }
    float* floats = &floats_[integers_.size() + place];
    std::transform(integers, integers + count, floats,
                   [one = held.one](int32_t integer) { return as_float(integer, one); });
    return floats;
}

void IntegerHead::multiply_plainly(const Step& step, const int32_t* inputs, size_t stack) {
    const size_t count = net_.shape.head.layers[step.parameter].inputs;
    const IntegerLayer& stored = net_.layers[step.parameter];
    const bool sums_floats = step.held_first.is_float || stored.weights.empty();
    const float* floats = sums_floats ? floats_of(step.held_first, step.first, inputs, count) : nullptr;
    const auto dot = [count]<typename Sum>(const auto* values, const auto* weights, Sum zero) {
        return std::inner_product(
            values, values + count, weights, zero, std::plus(),
            [](auto value, auto weight) { return static_cast<Sum>(value) * static_cast<Sum>(weight); });
    };
    for (size_t output = 0; output < step.width; ++output) {
        const size_t start = (stack * step.width + output) * count;
        if (sums_floats) {
            floats_[step.result + output] = stored.weights.empty()
                                                ? dot(floats, &stored.float_weights[start], 0.0F)
                                                : dot(floats, &stored.weights[start], 0.0F);
        } else {
            // Unsigned, so that it may wrap round.
            integers_[step.result + output] = peaks_.hold_in_32_bits(
                static_cast<int64_t>(dot(inputs, &stored.weights[start], uint64_t{0})));
        }
    }
    add_biases(step, stack);
}

// The sums of multiply_plainly(), each in the same order, but side by side.
void IntegerHead::multiply_columns(const Step& step, size_t stack) {
    const size_t count = net_.shape.head.layers[step.parameter].inputs;
    const size_t first = stack * count * step.width;
    if (step.integer_columns.empty()) {
        kernels_->float_columns(
            {floats_of(step.held_first, step.first, &integers_[step.first], count), count},
            &step.float_columns[first], {&floats_[step.result], step.width});
    } else {
        kernels_->integer_columns({&integers_[step.first], count}, &step.integer_columns[first],
                                  {&integers_[step.result], step.width});
    }
    add_biases(step, stack);
}

inline void IntegerHead::add_biases(const Step& step, size_t stack) {
    const IntegerLayer& stored = net_.layers[step.parameter];
    const auto& [weights, biases, rescales_biases] = quantisation_.layers[step.parameter];
    const bool are_floats = step.held_first.is_float || stored.weights.empty();
    for (size_t output = 0; output < step.width; ++output) {
        const size_t row = stack * step.width + output;
        int32_t& integer = integers_[step.result + output];
        if (!step.held_result.is_float) {
            const int64_t sum =
                quantisation_.rounds_sums_down ? step.ratio.rounded_down(integer) : step.ratio(integer);
            integer = peaks_.hold_in_32_bits(
                sum + (rescales_biases ? step.first_ratio(stored.biases[row]) : stored.biases[row]));
            continue;
        }
        float& sum = floats_[step.result + output];
        const float bias =
            stored.biases.empty() ? stored.float_biases[row] : static_cast<float>(stored.biases[row]);
        sum = (are_floats ? sum / static_cast<float>(weights.scale)
                          : as_float(integer, step.held_first.one * weights.scale)) +
              bias / static_cast<float>(biases.scale);
    }
}

// The clipped activations, as engines do them.
void IntegerHead::activate_integers(const Step& step) {
    const auto reduce = [&](int32_t sum) {
        return static_cast<int32_t>(std::min<int64_t>(step.ratio(sum), INT32_MAX));
    };
    const auto map = [&](const auto& function) {
        map_blocks(&integers_[step.first], step.width, &integers_[step.result], &bytes_[step.result],
                   function);
    };
    const auto clip = [reduce, ceiling = step.ceiling](int32_t sum) {
        return std::min(reduce(std::max(sum, 0)), ceiling);
    };
    if (step.activation.kind == Activation::crelu) {
        map(clip);
    } else if (step.activation.kind == Activation::screlu) {
        map([clip](int32_t sum) { return clip(sum) * clip(sum); });
    } else if (quantisation_.squares_sums) {
        map([clip](int32_t sum) {
            const int32_t root = std::clamp(sum, -kLargestRoot, kLargestRoot);
            return clip(root * root);
        });
    } else {
        map([clip, one = static_cast<int32_t>(quantisation_.hidden_scale)](int32_t sum) {
            const int32_t size = clip(std::abs(std::max(sum, -INT32_MAX)));
            return size * size / one;
        });
    }
}

inline void IntegerHead::element_wise(const Step& step) {
    if (step.held_result.is_float) {
        const float* first = floats_of(step.held_first, step.first, &integers_[step.first], step.width);
        const float* second = floats_of(step.held_second, step.second, &integers_[step.second], step.width);
        std::transform(first, first + step.width, second, &floats_[step.result],
                       [operation = Operation(step)](float one, float other) {
                           return nnue::element_wise(operation, QuantisationScale(), one, other).value;
                       });
        return;
    }
    for (size_t unit = 0; unit < step.width; ++unit) {
        const int64_t first = integers_[step.first + unit];
        const int64_t second = integers_[step.second + unit];
        int32_t& result = integers_[step.result + unit];
        if (step.kind == OperationKind::add) {
            raise_peak(peaks_.sum, step.ratio.product(second));
            result = peaks_.hold_in_32_bits(first + step.ratio(second));
        } else if (step.kind == OperationKind::multiply) {
            result = peaks_.hold_in_32_bits(step.ratio(first * second));
        } else {
            // An activation that has no integer form keeps its operand's scale.
            const double one = step.held_first.one;
            result = peaks_.hold_in_32_bits(std::llrint(
                one *
                activate(step.activation, QuantisationScale(), static_cast<double>(first) / one).value));
        }
    }
}

void IntegerHead::element_wise_exactly(const Step& step) {
    const auto map = [&](const auto& function) {
        Peaks peaks = peaks_;  // A copy, which no store can change.
        const int32_t* first = &integers_[step.first];
        const int32_t* second = &integers_[step.second];
        int32_t* results = &integers_[step.result];
        for (size_t unit = 0, count = step.width; unit < count; ++unit) {
            results[unit] = function(int64_t{first[unit]}, int64_t{second[unit]}, peaks);
        }
        peaks_ = peaks;
    };
    const auto map_one = [&](const auto& function) {
        map([&](int64_t value, int64_t /*same*/, Peaks& peaks) {
            return peaks.hold_in_32_bits(function(value));
        });
    };
    const int64_t ceiling = step.ceiling;
    const auto clip = [ceiling](int64_t value) { return std::clamp<int64_t>(value, 0, ceiling); };
    const Activation kind = step.activation.kind;
    if (step.kind == OperationKind::add) {
        map([&](int64_t one, int64_t other, Peaks& peaks) {
            return peaks.hold_in_32_bits(step.first_ratio(one) + step.ratio(other));
        });
    } else if (step.kind == OperationKind::multiply) {
        map([](int64_t one, int64_t other, Peaks& peaks) { return peaks.hold_in_32_bits(one * other); });
    } else if (kind == Activation::identity) {
        map_one([&, shift = step.shift](int64_t value) { return step.first_ratio(value) >> shift; });
    } else if (kind == Activation::crelu) {
        map_one(clip);
    } else if (kind == Activation::screlu) {
        map_one([&](int64_t value) { return clip(value) * clip(value); });
    } else if (kind == Activation::squared_relu) {
        map_one([](int64_t value) { return std::max<int64_t>(value, 0) * value; });
    } else if (kind == Activation::clipped_square && quantisation_.clamps_before_squaring) {
        map_one([&](int64_t value) { return clip(value * value); });
    } else if (kind == Activation::clipped_square) {
        map([&](int64_t value, int64_t /*same*/, Peaks& peaks) {
            raise_peak(peaks.square, value * value);
            return std::min(peaks.hold_in_32_bits(value * value), step.ceiling);
        });
    } else {
        element_wise(step);
    }
    if (step.held_result.fits_bytes()) {
        std::transform(&integers_[step.result], &integers_[step.result + step.width], &bytes_[step.result],
                       [](int32_t value) { return static_cast<uint8_t>(value); });
    }
}

// All that follows the first layer.
int32_t IntegerHead::run(size_t stack, int32_t psqt) {
    for (const Step& step : std::span(steps_).subspan(1)) {
        if (step.packed) {
            multiply_bytes(step, &bytes_[step.first], stack);
        } else if (step.kind == OperationKind::affine) {
            step.float_columns.empty() && step.integer_columns.empty()
                ? multiply_plainly(step, &integers_[step.first], stack)
                : multiply_columns(step, stack);
        } else if (step.is_exact) {
            element_wise_exactly(step);
        } else if (step.ceiling == 0) {
            element_wise(step);
        } else if (const int shift = step.ratio.shift();
                   kernels_ && shift >= 0 &&
                   (step.activation.kind == Activation::crelu ||
                    (step.activation.kind == Activation::clipped_square && quantisation_.squares_sums))) {
            (step.activation.kind == Activation::crelu ? kernels_->clip : kernels_->clip_squares)(
                {&integers_[step.first], step.width}, shift, step.ceiling, &integers_[step.result],
                &bytes_[step.result]);
        } else {
            activate_integers(step);
        }
    }
    return output_value(psqt);
}

inline int32_t IntegerHead::output_value(int32_t psqt) {
    if (held_output_.is_float) {
        constexpr double kLargest = std::numeric_limits<int32_t>::max();
        const double value = floats_[output_] * static_cast<float>(net_.shape.score_scale);
        return std::isnan(value) ? 0 : static_cast<int32_t>(std::clamp(value, -kLargest, kLargest));
    }
    const int64_t sum = integers_[output_];
    const auto positional = static_cast<int32_t>(output_ratio_(sum));
    if (quantisation_.value_divisor == 1 && !net_.shape.has_psqt) {
        raise_peak(peaks_.sum, quantisation_.scales_in_32_bits
                                   ? sum * static_cast<int64_t>(net_.shape.score_scale)
                                   : output_ratio_(sum));
        return positional;
    }
    raise_peak(peaks_.sum, sum + psqt);
    if (quantisation_.divides_psqt_apart) {
        return static_cast<int32_t>(by_divisor_(positional) + by_divisor_(psqt));
    }
    return static_cast<int32_t>(by_divisor_(static_cast<int32_t>(int64_t{positional} + psqt)));
}

int32_t IntegerHead::evaluate(std::span<const int32_t> activations, size_t stack, int32_t psqt) {
    multiply_plainly(steps_.front(), activations.data(), stack);
    return run(stack, psqt);
}

int32_t IntegerHead::evaluate(const uint8_t* activations, size_t stack, int32_t psqt) {
    multiply_bytes(steps_.front(), activations, stack);
    return run(stack, psqt);
}

int32_t IntegerHead::finish(int32_t sum, size_t stack, int32_t psqt) {
    integers_[steps_.front().result] = sum;
    add_biases(steps_.front(), stack);
    return run(stack, psqt);
}

}  // namespace plyline::nnue
