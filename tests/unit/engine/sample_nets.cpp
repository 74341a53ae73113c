#include "engine/sample_nets.h"

#include <algorithm>

#include "core/random.h"
#include "nnue/engine/bullet_file.h"
#include "nnue/engine/net_formats.h"
#include "nnue/engine/stockfish_file.h"
#include "nnue/parameters.h"

namespace plyline::nnue {
namespace {

template <typename Integers>
void fill_between(Integers&& integers, int64_t least, int64_t most, Random& random) {
    for (auto& integer : integers) {
        const auto offset = static_cast<int64_t>(random.below(most - least + 1));
        integer = static_cast<std::remove_reference_t<decltype(integer)>>(least + offset);
    }
}

template <typename Integers>
void fill_bits(Integers&& integers, int bits, Random& random) {
    const int64_t half = int64_t{1} << (bits - 1);
    fill_between(integers, -half, half - 1, random);
}

}  // namespace

IntegerNet seeded_net(const std::string& name) {
    IntegerNet net(parse_shape(name));
    Random random(1);
    fill_between(net.transformer_weights.span(), -25, 25, random);
    fill_between(net.transformer_biases, 0, 120, random);
    fill_between(net.psqt_weights, -3000, 3000, random);
    for (size_t index = 0; index < net.layers.size(); ++index) {
        const bool feeds_activations = index == 0 && net.layers.size() > 1;
        const int64_t most = feeds_activations ? 5 : 127;
        fill_between(net.layers[index].weights, -most, most, random);
        fill_between(net.layers[index].biases, -4000, 4000, random);
    }
    return net;
}

IntegerNet overflowing_net(const std::string& name) {
    IntegerNet net(parse_shape(name));
    Random random(2);
    fill_bits(net.transformer_weights.span(), 16, random);
    fill_bits(net.transformer_biases, 16, random);
    fill_bits(net.psqt_weights, 32, random);
    for (IntegerLayer& layer : net.layers) {
        fill_bits(layer.weights, integer_types(net.shape).layer_weight, random);
        fill_bits(layer.biases, 16, random);
    }
    fill_bits(net.layers.back().biases, integer_types(net.shape).layer_bias, random);
    return net;
}

EditableWeights::EditableWeights(const std::string& net) : net_(net) {
    for (const Parameter& parameter : parameters_of(parse_shape(net))) {
        values_[parameter.tensor.name].resize(parameter.tensor.size());
    }
}

train::Weights EditableWeights::view() const {
    return {.net = net_, .read = [this](const train::TensorInfo& tensor, std::span<float> values) {
                std::ranges::copy(values_.at(tensor.name), values.begin());
            }};
}

void save_net(const IntegerNet& net, const std::string& path) {
    OutputFile output(path);
    (net.shape.lineage == Lineage::bullet ? write_bullet_file : write_stockfish_file)(net, output);
    output.commit();
}

IntegerNet load_net(const std::string& path, const std::optional<std::string>& net) {
    train::NetFile file = {path, ByteReader(path), net};
    return read_integer_net(file);
}

bool have_equal_integers(const IntegerNet& one, const IntegerNet& other) {
    const auto same_layer = [](const IntegerLayer& first, const IntegerLayer& second) {
        return first.weights == second.weights && first.biases == second.biases;
    };
    return std::ranges::equal(one.transformer_weights.span(), other.transformer_weights.span()) &&
           one.transformer_biases == other.transformer_biases && one.psqt_weights == other.psqt_weights &&
           std::ranges::equal(one.layers, other.layers, same_layer);
}

}  // namespace plyline::nnue
