#include "nnue/description/bullet_storage.h"

#include <algorithm>
#include <bit>

#include <fmt/ranges.h>

#include "core/numbers.h"

namespace plyline::nnue {
namespace {

// bullet's QA and QB.
constexpr size_t kBulletTransformerScale = 255;
constexpr size_t kBulletLayerScale = 64;
constexpr size_t kBulletPadding = 64;

constexpr size_t kLargestScale = 16384;
constexpr uint64_t kLargestTensorScale = uint64_t{1} << 30;
constexpr size_t kLargestPadding = 4096;

// The word for a matrix whose order is, or is not, the one beside its Role.
std::string_view order_word(const StoredTensor& tensor, bool is_transposed) {
    return is_transposed == is_dense(tensor.role) ? "input-major" : "output-major";
}

// Returns the scale, if one is stated.
std::optional<double> read_tensor_words(train::ShapeOptions& options, StoredTensor& tensor,
                                        Storage& storage) {
    const bool has_order = tensor.role != Role::layer_bias && tensor.role != Role::transformer_bias;
    std::optional<double> scale;
    for (const std::string& word : options.list(tensor.name).value_or(std::vector<std::string>())) {
        const uint64_t number = parse_count(word).value_or(0);
        if (const auto* const type = std::ranges::find(kTypeNames, word); type != kTypeNames.end()) {
            storage.type = static_cast<NumberType>(type - kTypeNames.begin());
        } else if (has_order && (word == order_word(tensor, false) || word == order_word(tensor, true))) {
            tensor.order.clear();
            if (word == order_word(tensor, true)) {
                tensor.order = is_dense(tensor.role)
                                   ? input_major_order()
                                   : std::vector<Axis>{{Dimension::output}, {Dimension::input}};
            }
        } else if (number > 0 && number <= kLargestTensorScale && !scale) {
            scale = static_cast<double>(number);
        } else {
            options.refuse_value(tensor.name, word,
                                 fmt::format("a type (i8, i16, i32, f32){} or one whole scale",
                                             has_order ? ", an order (input-major, output-major)" : ""));
        }
    }
    return scale;
}

// Adds it to the file. `storage` comes with its default type, the scale that it has as integers unless one is
// stated, and the net's limit. That of weights is tightened to keep them within their type.
Storage add_tensor(train::ShapeOptions& options, std::vector<StoredTensor>& tensors, StoredTensor tensor,
                   Storage storage) {
    const NumberType default_type = storage.type;
    const std::optional<double> stated_scale = read_tensor_words(options, tensor, storage);
    const double default_scale = storage.type == NumberType::f32 ? 1 : storage.scale;
    storage.scale = stated_scale.value_or(default_scale);
    if (!is_dense(tensor.role) && storage.type != NumberType::i8 && storage.type != NumberType::i16) {
        options.refuse(tensor.name, "must be i8 or i16, since engines sum it in 16 bits");
    }
    if (!is_dense(tensor.role) && storage.scale != default_scale) {
        options.refuse(tensor.name, "shares its scale with the rest of the first layer; set qa instead");
    }
    std::vector<std::string> words;
    if (storage.type != default_type) {
        words.emplace_back(kTypeNames[static_cast<size_t>(storage.type)]);
    }
    if (storage.scale != default_scale) {
        words.push_back(fmt::format("{:.0f}", storage.scale));
    }
    if (!tensor.order.empty()) {
        words.emplace_back(order_word(tensor, true));
    }
    if (!words.empty()) {
        options.spell(tensor.name, fmt::format("{}", fmt::join(words, "/")));
    }
    if (tensor.role != Role::transformer_bias && tensor.role != Role::layer_bias) {
        storage.limit = std::min(storage.limit, largest_of(storage.type) / storage.scale);
    }
    tensor.type = storage.type;
    tensors.push_back(std::move(tensor));
    return storage;
}

// As in bullet's examples, a lone layer is all i16. Of several, the first has i8 weights and the rest is f32.
void add_layers(train::ShapeOptions& options, Shape& shape, std::vector<StoredTensor>& tensors, double scale,
                double limit) {
    const size_t layers = shape.head.layers.size();
    const NumberType type = layers == 1 ? NumberType::i16 : NumberType::f32;
    for (size_t index = 0; index < layers; ++index) {
        const std::string prefix = fmt::format("l{}", index + 1);
        const Storage weights = add_tensor(options, tensors, {prefix + "w", Role::layer_weight, index},
                                           {layers > 1 && index == 0 ? NumberType::i8 : type, scale, limit});
        const Storage biases = add_tensor(options, tensors, {prefix + "b", Role::layer_bias, index},
                                          {type, shape.quantisation.hidden_scale * weights.scale, limit});
        shape.quantisation.layers.push_back({weights, biases});
    }
}

// Engines multiply i8 weights by bytes up to 127, so for a first layer of those the default makes such.
// `one` is the activation that stands for 1 before the shift.
int read_activation_shift(train::ShapeOptions& options, const Quantisation& quantisation, uint64_t one) {
    const int bits = std::bit_width(one);
    const bool takes_bytes =
        quantisation.layers.size() > 1 && quantisation.layers.front().weights.type == NumberType::i8;
    const int usual = takes_bytes ? std::max(bits - 7, 0) : 0;
    const auto shift = static_cast<int>(options.number("shift", 0, bits - 1).value_or(usual));
    if (shift != usual) {
        options.spell("shift", std::to_string(shift));
    }
    return shift;
}

void read_tensor_order(train::ShapeOptions& options, std::vector<StoredTensor>& tensors) {
    std::vector<std::string> names;
    std::ranges::transform(tensors, std::back_inserter(names), &StoredTensor::name);
    const std::vector<std::string> order = options.list("order").value_or(names);
    if (!std::ranges::is_permutation(order, names)) {
        options.refuse("order", fmt::format("must name each of {} once", fmt::join(names, ", ")));
    }
    if (order != names) {
        options.spell("order", fmt::format("{}", fmt::join(order, "/")));
        std::ranges::sort(tensors, {},
                          [&](const StoredTensor& tensor) { return std::ranges::find(order, tensor.name); });
    }
}

}  // namespace

void read_storage(train::ShapeOptions& options, Shape& shape) {
    Quantisation& quantisation = shape.quantisation;
    std::vector<StoredTensor> tensors;
    const double limit = options.positive_real("clip", kUsualLimit);
    const uint64_t scale = options.count("qa", kBulletTransformerScale, kLargestScale);
    const auto layer_scale = static_cast<double>(options.count("qb", kBulletLayerScale, kLargestScale));
    quantisation.hidden_scale = static_cast<double>(scale);
    const Storage summed = {NumberType::i16, quantisation.hidden_scale, limit};
    quantisation.rows = add_tensor(options, tensors, {"l0w", Role::transformer_weight}, summed);
    quantisation.rows.limit /= shape.is_factorised ? 2 : 1;  // A row and its factor are stored as their sum.
    if (shape.features->has_relations()) {
        quantisation.relations = add_tensor(options, tensors, {"l0t", Role::relation_weight}, summed);
    }
    quantisation.bias = add_tensor(options, tensors, {"l0b", Role::transformer_bias}, summed);
    add_layers(options, shape, tensors, layer_scale, limit);
    const uint64_t one = shape.activation.kind == TransformerActivation::crelu ? scale : scale * scale;
    quantisation.activation_shift = read_activation_shift(options, quantisation, one);
    quantisation.input_scale = std::ldexp(static_cast<double>(one), -quantisation.activation_shift);
    read_tensor_order(options, tensors);
    const bool truncates = options.choice("rounding", {"nearest", "truncate"}) == 1;
    quantisation.rounding = truncates ? RoundingMode::truncate : RoundingMode::half_away;
    quantisation.scales_in_32_bits = true;
    shape.file = FileLayout{
        {tensors.begin(), tensors.end()}, options.count("padding", kBulletPadding, kLargestPadding), true};
}

}  // namespace plyline::nnue
