#include "douzero/parameters.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/random.h"
#include "douzero/observation.h"

namespace plyline::douzero {

std::vector<train::TensorInfo> seat_tensors(doudizhu::Seat seat) {
    std::vector<train::TensorInfo> tensors = {{"lstm.kernel_ih", {kRoundInputs, kGates}},
                                              {"lstm.kernel_hh", {kCells, kGates}},
                                              {"lstm.bias_ih", {kGates}},
                                              {"lstm.bias_hh", {kGates}}};
    for (size_t layer = 0; layer <= kLayers; ++layer) {
        const size_t inputs = layer == 0 ? kCells + input_count(seat) : kWidth;
        const size_t outputs = layer == kLayers ? 1 : kWidth;
        tensors.push_back({fmt::format("dense{}.kernel", layer + 1), {inputs, outputs}});
        tensors.push_back({fmt::format("dense{}.bias", layer + 1), {outputs}});
    }
    for (train::TensorInfo& tensor : tensors) {
        tensor.name = fmt::format("{}.{}", doudizhu::kSeatNames.at(seat), tensor.name);
    }
    return tensors;
}

std::vector<train::Parameter> seat_parameters(doudizhu::Seat seat) {
    std::vector<train::Parameter> parameters;
    for (const train::TensorInfo& tensor : seat_tensors(seat)) {
        parameters.push_back({tensor, tensor.shape.size() == 2 ? train::Group::matrix : train::Group::other,
                              [seat, index = parameters.size()](uint64_t seed, std::span<float> values) {
                                  std::ranges::copy(initial_values(seat, index, seed), values.begin());
                              }});
    }
    return parameters;
}

std::vector<float> initial_values(doudizhu::Seat seat, size_t tensor, uint64_t seed) {
    const std::vector<train::TensorInfo> tensors = seat_tensors(seat);
    const size_t fan_in = tensor < kernel_of(0) ? kCells : tensors.at(tensor - tensor % 2).shape.front();
    const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
    Random random(random_key(seed, seat, tensor));
    std::vector<float> values(tensors.at(tensor).size());
    std::ranges::generate(values, [&] { return static_cast<float>(bound * (2 * random.uniform() - 1)); });
    return values;
}

train::TensorInfo as_in_pytorch(doudizhu::Seat seat, size_t tensor) {
    constexpr std::array kLstmKeys = {"weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"};
    train::TensorInfo info = seat_tensors(seat).at(tensor);
    std::ranges::reverse(info.shape);
    info.name = tensor < kLstmKeys.size() ? fmt::format("lstm.{}", kLstmKeys[tensor])
                                          : fmt::format("dense{}.{}", (tensor - kernel_of(0)) / 2 + 1,
                                                        tensor % 2 == 0 ? "weight" : "bias");
    return info;
}

void copy_transposed(const train::TensorInfo& tensor, std::span<const float> values, std::span<float> out) {
    const size_t rows = tensor.shape.front();
    const size_t columns = tensor.size() / rows;
    for (size_t row = 0; row < rows; ++row) {
        for (size_t column = 0; column < columns; ++column) {
            out[column * rows + row] = values[row * columns + column];
        }
    }
}

}  // namespace plyline::douzero
