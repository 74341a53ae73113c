// The lines of a description that give each tensor's numbers, and the engine's arithmetic.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "nnue/description/described.h"
#include "nnue/description/scanner.h"

namespace plyline::nnue {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

struct TensorLine {
    StoredTensor tensor;
    Storage storage;
    bool is_rescaled = false;
};

// After its first bracket: "[bucket][in/4][out][4]".
std::vector<Axis> read_order(Scanner& line, const Topology& topology, const StoredTensor& tensor) {
    constexpr std::array<std::string_view, 3> kNames = {"bucket", "in", "out"};
    const std::array sizes = {topology.stacks, topology.head.layers[tensor.layer].inputs,
                              topology.head.layers[tensor.layer].outputs};
    std::vector<Axis> order;
    Axis split;  // If its groups are larger than 1, the place in a group is still to come.
    do {
        if (split.group > 1 && line.take(std::to_string(split.group))) {
            order.push_back({split.dimension, split.group, true});
            split = {};
        } else {
            const size_t index = line.choice(kNames);
            Axis axis = {static_cast<Dimension>(index)};
            if (std::ranges::count(order, axis.dimension, &Axis::dimension) > 0) {
                line.refuse(fmt::format("has the index {} twice", kNames[index]));
            }
            if (is_dense(tensor.role) && split.group == 1 && line.take("/")) {
                axis.group = static_cast<size_t>(line.plain_integer("a group's size", 2, kWidestLayer));
                split = axis;
            }
            if (sizes[index] % axis.group != 0) {
                line.refuse(fmt::format("cannot divide the {} values of the index {} by {}", sizes[index],
                                        kNames[index], axis.group));
            }
            order.push_back(axis);
        }
        line.expect("]");
    } while (line.take("["));
    if (split.group > 1) {
        line.refuse_next(fmt::format("[{}], for the place in a group,", split.group));
    }
    const bool has_buckets = is_dense(tensor.role) && topology.stacks > 1;
    const bool has_outputs = !is_dense(tensor.role) || sizes[2] > 1;
    for (const auto& [index, is_needed] : {std::pair{0, has_buckets}, {1, true}, {2, has_outputs}}) {
        if (is_needed && std::ranges::count(order, static_cast<Dimension>(index), &Axis::dimension) == 0) {
            line.refuse(fmt::format("has an order without [{}]", kNames[index]));
        }
    }
    return order;
}

// Without a word from the user, narrow integers have bullet's limit. Only "clip none" lets any leave their
// type.
double limit_of(const Storage& storage, std::optional<double> clip) {
    const bool is_narrow = storage.type == NumberType::i8 || storage.type == NumberType::i16;
    const double limit = clip.value_or(is_narrow ? kUsualLimit : kNoLimit);
    return limit == kNoLimit && storage.type != NumberType::i8
               ? limit
               : std::min(limit, largest_of(storage.type) / storage.scale);
}

// "i8 * 64, clip 1, [in][bucket][out]".
TensorLine read_tensor(train::ShapeOptions& lines, const Topology& topology, StoredTensor tensor,
                       std::optional<double> scale = {}) {
    Scanner line(lines, tensor.name);
    tensor.type = static_cast<NumberType>(line.choice(kTypeNames));
    if (line.take("*")) {
        scale = line.positive("its scale");
    } else if (!scale && tensor.type != NumberType::f32) {
        line.refuse_next("a scale, such as '* 64',");
    }
    std::optional<double> clip;
    bool is_rescaled = false;
    const bool has_order = tensor.role != Role::layer_bias && tensor.role != Role::transformer_bias;
    while (line.take(",") || !line.is_at_end()) {
        if (line.take("clip")) {
            clip = line.take("none") ? kNoLimit : line.positive("its clip");
        } else if (has_order && line.take("[")) {
            tensor.order = read_order(line, topology, tensor);
        } else if (tensor.block == BlockKind::threats && line.take("by-square")) {
            tensor.is_by_square = true;
        } else if (tensor.role == Role::layer_bias && line.take("rescaled")) {
            is_rescaled = true;
        } else {
            line.refuse_next(has_order ? "'clip' or an order such as [in][out]" : "'clip'");
        }
    }
    Storage storage = {tensor.type, scale.value_or(1)};
    storage.limit = limit_of(storage, clip);
    return {std::move(tensor), storage, is_rescaled};
}

void read_transformer_tensors(train::ShapeOptions& lines, Shape& shape, std::vector<StoredTensor>& tensors) {
    constexpr std::array<std::string_view, 3> kBlockNames = {"l0t", "l0p", "l0c"};
    Quantisation& quantisation = shape.quantisation;
    std::optional<double> scale;
    const auto read = [&](StoredTensor tensor) {
        const TensorLine line = read_tensor(lines, shape, std::move(tensor), scale);
        if (line.storage.type != NumberType::i8 && line.storage.type != NumberType::i16) {
            lines.refuse(line.tensor.name, "must be i8 or i16, since engines sum it in 16 bits");
        }
        if (line.storage.scale != scale.value_or(line.storage.scale)) {
            lines.refuse(line.tensor.name,
                         fmt::format("is added to l0w, so its scale must be {} too", *scale));
        }
        scale = line.storage.scale;
        tensors.push_back(line.tensor);
        return line.storage;
    };
    quantisation.rows = read({"l0w", Role::transformer_weight});
    quantisation.rows.limit /= shape.is_factorised ? 2 : 1;  // A row and its factor are stored as their sum.
    // In training the relations are one tensor, with the tightest of their limits.
    quantisation.relations = {NumberType::i8, quantisation.rows.scale};
    for (const InputBlock& block : shape.features->relations) {
        const Storage storage = read({.name = std::string(kBlockNames.at(static_cast<size_t>(block.kind))),
                                      .role = Role::relation_weight,
                                      .block = block.kind});
        quantisation.relation_types.push_back(storage.type);
        quantisation.relations.type = std::max(quantisation.relations.type, storage.type);
        quantisation.relations.limit = std::min(quantisation.relations.limit, storage.limit);
    }
    quantisation.bias = read({"l0b", Role::transformer_bias});
    shape.has_psqt = lines.text("psqt").value_or("none") != "none";
    if (shape.has_psqt) {
        quantisation.psqt = read_tensor(lines, shape, {"psqt", Role::transformer_bias}).storage;
        quantisation.relation_psqt = {quantisation.psqt.type, quantisation.psqt.scale,
                                      quantisation.relations.limit};
    }
    quantisation.divides_psqt_apart = lines.choice("psqt-division", {"together", "apart"}) == 1;
}

void read_layer_tensors(train::ShapeOptions& lines, const Formulas& formulas, Shape& shape,
                        std::vector<StoredTensor>& tensors) {
    for (size_t layer = 0; layer < shape.head.layers.size(); ++layer) {
        const std::string& name = formulas.layer_names[layer];
        const TensorLine weights = read_tensor(lines, shape, {name + "w", Role::layer_weight, layer});
        tensors.push_back(weights.tensor);
        TensorLine biases = {.storage = {weights.storage.type}, .is_rescaled = true};
        if (shape.head.layers[layer].has_bias) {
            biases = read_tensor(lines, shape, {name + "b", Role::layer_bias, layer});
            tensors.push_back(biases.tensor);
        }
        shape.quantisation.layers.push_back({weights.storage, biases.storage, biases.is_rescaled});
    }
}

void set_input_scale(const train::ShapeOptions& lines, const Formulas& formulas, Shape& shape) {
    constexpr double kRoundingError = 1e-9;
    Quantisation& quantisation = shape.quantisation;
    const int terms = shape.activation.kind == TransformerActivation::crelu ? 1 : 2;
    const double ceiling = std::round(quantisation.rows.scale * shape.activation.ceiling);
    if (ceiling > largest_of(NumberType::i16)) {
        lines.refuse("l0w", fmt::format("has a scale at which x clips at {}, beyond 16 bits", ceiling));
    }
    if (std::ldexp(std::pow(ceiling, terms), -formulas.shift) < 1) {
        lines.refuse("x", "is always 0 at the scale of l0w");
    }
    const double one =
        std::ldexp(std::pow(quantisation.rows.scale, terms), -formulas.shift) / formulas.factor;
    quantisation.activation_shift = formulas.shift;
    quantisation.input_scale = std::abs(one - std::round(one)) < kRoundingError ? std::round(one) : one;
}

void refuse_misused_floats(const train::ShapeOptions& lines, const Formulas& formulas, const Shape& shape) {
    std::vector<bool> is_float;
    for (const Operation& operation : shape.head.operations) {
        bool floats = operation.makes_floats ||
                      (!is_float.empty() && (is_float[operation.first] || is_float[operation.second]));
        if (operation.kind == OperationKind::affine) {
            const Quantisation::Layer& layer = shape.quantisation.layers[operation.parameter];
            floats = floats || layer.weights.type == NumberType::f32 || layer.biases.type == NumberType::f32;
        }
        if (floats && operation.shift > 0) {
            lines.refuse(formulas.operation_lines[is_float.size()],
                         "shifts a value that an f32 tensor has made a float");
        }
        is_float.push_back(floats);
    }
    if (is_float.back() && shape.has_psqt) {
        lines.refuse("psqt", "is added to an integer, but y is a float");
    }
}

}  // namespace

std::vector<StoredTensor> read_quantisation(train::ShapeOptions& lines, const Formulas& formulas,
                                            Shape& shape) {
    constexpr std::array kRoundings = {RoundingMode::half_away, RoundingMode::half_to_even,
                                       RoundingMode::truncate};
    constexpr size_t kLargestDivisor = 16384;
    std::vector<StoredTensor> tensors;
    read_transformer_tensors(lines, shape, tensors);
    read_layer_tensors(lines, formulas, shape, tensors);
    set_input_scale(lines, formulas, shape);
    refuse_misused_floats(lines, formulas, shape);
    Quantisation& quantisation = shape.quantisation;
    quantisation.rounding = kRoundings[lines.choice("rounding", {"nearest", "even", "truncate"})];
    quantisation.rounds_sums_down = lines.choice("sums", {"divided", "shifted"}) == 1;
    quantisation.clamps_before_squaring = lines.choice("squares", {"unclamped", "clamped"}) == 1;
    quantisation.hidden_scale =
        static_cast<double>(lines.number("activation-scale", 1, kLargestDivisor).value_or(0));
    quantisation.squares_sums = !quantisation.keeps_all_bits();
    quantisation.doubles_transformer = lines.choice("accumulator-bits", {"16", "15"}) == 1;
    quantisation.value_divisor = static_cast<int32_t>(lines.count("divisor", 1, kLargestDivisor));
    Scanner scale(lines, "scale");
    shape.score_scale = scale.positive("its value");
    scale.expect_end();
    quantisation.scales_in_32_bits =
        shape.head.layers.size() == 1 && shape.score_scale == std::floor(shape.score_scale);
    return tensors;
}

}  // namespace plyline::nnue
