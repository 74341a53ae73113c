#include "engine/sample_nets.h"

#include <algorithm>
#include <cmath>

#include "core/bytes.h"
#include "core/output_file.h"
#include "core/random.h"
#include "nnue/engine/net_formats.h"
#include "nnue/parameters.h"

namespace plyline::nnue {
namespace {

// The largest tensors repeat, which is quicker. The period is prime, so no two rows near each other are
// alike.
template <typename Number>
void fill_between(std::span<Number> numbers, int64_t least, int64_t most, Random& random) {
    const size_t period = numbers.size() > size_t{1} << 25 ? 1'000'003 : numbers.size();
    for (Number& number : numbers.first(period)) {
        number = static_cast<Number>(least + static_cast<int64_t>(random.below(most - least + 1)));
    }
    for (size_t start = period; start < numbers.size(); start += period) {
        std::copy_n(numbers.data(), std::min(period, numbers.size() - start), &numbers[start]);
    }
}

void fill_floats(std::span<float> values, double most, Random& random) {
    for (float& value : values) {
        value = static_cast<float>((2 * random.uniform() - 1) * most);
    }
}

}  // namespace

IntegerNet seeded_net(const Shape& shape) {
    IntegerNet net(shape);
    Random random(1);
    fill_between(net.transformer_weights.span(), -25, 25, random);
    fill_between(std::span(net.transformer_biases), 0, 120, random);
    fill_between(std::span(net.psqt_weights), -3000, 3000, random);
    for (size_t index = 0; index < net.layers.size(); ++index) {
        IntegerLayer& layer = net.layers[index];
        const bool feeds_activations = index == 0 && net.layers.size() > 1;
        const int64_t most = feeds_activations ? 5 : 127;
        fill_between(std::span(layer.weights), -most, most, random);
        const int has_bias = shape.head.layers[index].has_bias ? 1 : 0;
        fill_between(std::span(layer.biases), -4000 * has_bias, 4000 * has_bias, random);
        fill_floats(layer.float_weights, static_cast<double>(most) / 64, random);
        fill_floats(layer.float_biases, 0.5 * has_bias, random);
    }
    fill_between(net.relation_weights.span(), -20, 20, random);
    fill_between(std::span(net.relation_psqt), -1000, 1000, random);
    return net;
}

IntegerNet lifelike_net(const std::string& name) {
    IntegerNet net(parse_shape(name));
    Random random(3);
    for (const Parameter& parameter : Parameters(net.shape)) {
        double most = is_summed(parameter.role) && parameter.role != Role::transformer_bias ? 0.1 : 0.5;
        if (is_matrix(parameter.role)) {
            most = std::min(0.9, 6 / std::sqrt(parameter.tensor.shape.back()));
        }
        most *= net.shape.quantisation.of(parameter.role, parameter.layer).scale;
        visit_tensor(net, parameter.role, parameter.layer, [&]<typename Number>(std::span<Number> numbers) {
            if constexpr (std::is_floating_point_v<Number>) {
                fill_floats(numbers, most, random);
            } else {
                fill_between(numbers, -std::llround(most), std::llround(most), random);
            }
        });
    }
    return net;
}

IntegerNet overflowing_net(const std::string& name) {
    IntegerNet net(parse_shape(name));
    Random random(2);
    for (const Parameter& parameter : Parameters(net.shape)) {
        visit_tensor(net, parameter.role, parameter.layer, [&](auto numbers) {
            // Larger hidden biases would leave every activation at an end of its range.
            const bool is_hidden =
                parameter.role == Role::layer_bias && parameter.layer + 1 < net.layers.size();
            const size_t bytes =
                is_hidden ? 2 : bytes_in(net.shape.quantisation.of(parameter.role, parameter.layer).type);
            const int64_t half = int64_t{1} << (8 * bytes - 1);
            fill_between(numbers, -half, half - 1, random);
        });
    }
    return net;
}

EditableWeights::EditableWeights(const std::string& net) : net_(net) {
    for (const Parameter& parameter : Parameters(parse_shape(net))) {
        values_[parameter.tensor.name].resize(parameter.tensor.size());
    }
}

train::Weights EditableWeights::view() const {
    return {.net = net_, .read = [this](const train::TensorInfo& tensor, std::span<float> values) {
                std::ranges::copy(values_.at(tensor.name), values.begin());
            }};
}

void save_net(const IntegerNet& net, const std::string& path) {
    write_whole_file(path, file_bytes(net));
}

IntegerNet load_net(const std::string& path, const std::optional<std::string>& net) {
    train::NetFile file = {path, ByteReader(path), net};
    return read_integer_net(file);
}

bool have_equal_integers(const IntegerNet& one, const IntegerNet& other) {
    const auto same = [](const PageBuffer<int16_t>& first, const PageBuffer<int16_t>& second) {
        return as_text(std::as_bytes(first.span())) == as_text(std::as_bytes(second.span()));
    };
    return same(one.transformer_weights, other.transformer_weights) &&
           same(one.relation_weights, other.relation_weights) &&
           one.transformer_biases == other.transformer_biases && one.psqt_weights == other.psqt_weights &&
           one.relation_psqt == other.relation_psqt && one.layers == other.layers;
}

}  // namespace plyline::nnue
