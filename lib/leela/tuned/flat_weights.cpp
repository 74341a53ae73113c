#include "leela/tuned/flat_weights.h"

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "train/dense_update.h"

namespace plyline::leela {
namespace {

constexpr size_t kUpdateStretch = size_t{1} << 15;

double sum_of_squares(std::span<const float> values) {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus<>(),
                                 [](double value) { return value * value; });
}

}  // namespace

FlatWeights::FlatWeights(const Shape& shape, const train::OptimiserSettings& optimiser)
    : optimiser_(optimiser) {
    train::require_dense_update(optimiser);
    const Layers layers = layers_of(shape);
    size_t trained = 0;
    size_t others = 0;
    for (const Parameter& parameter : parameters_of(shape)) {
        const Layer& layer = parameter.layer;
        size_t& end = parameter.is_trained() ? trained : others;
        Place place = {parameter, end};
        if (parameter.role == Role::kernel) {
            place.taps = layer.side * layer.side;
            place.inputs = padded(layer.inputs);
        } else if (parameter.role == Role::matrix) {
            const bool follows_board = layer.name == layers.value.hidden.name ||
                                       (layers.moves_left && layer.name == layers.moves_left->hidden.name);
            place.taps = follows_board ? kSquares : 1;
            place.inputs = padded(layer.inputs / place.taps);
        }
        end += place.size();
        places_.push_back(std::move(place));
    }
    weights_ = PageBuffer<float>(trained);
    statistics_ = PageBuffer<float>(others);
    gradient_ = PageBuffer<float>(trained);
    first_moment_ = PageBuffer<float>(trained);
    second_moment_ = PageBuffer<float>(optimiser.has_second_moment() ? trained : 0);
    slow_weights_ = PageBuffer<float>(optimiser.has_slow_weights() ? trained : 0);
    stretch_squares_.resize(divide_up(trained, kUpdateStretch));
}

LaidTensor FlatWeights::find(const Layer& layer, Role role) {
    for (const Place& place : places_) {
        if (place.parameter.role == role && place.parameter.layer.name == layer.name) {
            const bool is_trained = place.parameter.is_trained();
            return {&(is_trained ? weights_ : statistics_)[place.offset],
                    is_trained ? &gradient_[place.offset] : nullptr, place.taps, place.inputs,
                    place.outputs()};
        }
    }
    return {};
}

void FlatWeights::clear_gradient(Team& team) {
    team.for_stretches(gradient_.size(), kUpdateStretch,
                       [&](size_t first, size_t count) { std::fill_n(&gradient_[first], count, 0.0F); });
}

void FlatWeights::apply(const train::Step& step, Team& team) {
    double norm = 0;
    if (optimiser_.clip_norm > 0) {
        team.for_stretches(gradient_.size(), kUpdateStretch, [&](size_t first, size_t count) {
            stretch_squares_[first / kUpdateStretch] = sum_of_squares({&gradient_[first], count});
        });
        norm = std::sqrt(std::accumulate(stretch_squares_.begin(), stretch_squares_.end(), 0.0));
    }
    const auto factor = static_cast<float>(train::clipping_factor(optimiser_, norm));
    const train::UpdateRule rule = train::update_rule(optimiser_, step.optimiser_step, step.learning_rate);
    const train::DenseArrays arrays = {weights_.span(), gradient_.span(), first_moment_.span(),
                                       second_moment_.span(), slow_weights_.span()};
    team.for_stretches(weights_.size(), kUpdateStretch, [&](size_t first, size_t count) {
        train::update_dense(rule, factor, arrays.slice(first, first + count));
    });

    team.pool().run(places_.size(), [&](size_t index, size_t /*thread*/) {
        const Place& place = places_[index];
        if (const double limit = place.parameter.norm_limit(); limit > 0) {
            const std::span<float> kernel(&weights_[place.offset], place.size());
            const auto shrink = static_cast<float>(std::min(1.0, limit / std::sqrt(sum_of_squares(kernel))));
            std::ranges::transform(kernel, kernel.begin(), [&](float weight) { return weight * shrink; });
        }
    });
}

template <typename Visit>
void FlatWeights::Place::pair_up(size_t values, const Visit& visit) const {
    if (values != parameter.tensor.size()) {
        throw Error("the tensor {} has {} values, not {}", parameter.tensor.name, parameter.tensor.size(),
                    values);
    }
    const size_t real_inputs = values / parameter.layer.outputs / taps;
    size_t index = 0;
    for (size_t output = 0; output < parameter.layer.outputs; ++output) {
        for (size_t input = 0; input < real_inputs; ++input) {
            for (size_t tap = 0; tap < taps; ++tap) {
                visit(index++, offset + (tap * inputs + input) * outputs() + output);
            }
        }
    }
}

std::vector<train::TensorInfo> FlatWeights::tensors() const {
    std::vector<train::TensorInfo> tensors;
    tensors.reserve(places_.size());
    for (const Place& place : places_) {
        tensors.push_back(place.parameter.tensor);
    }
    for (const auto& [prefix, array] : optimiser_arrays()) {
        for (const Place& place : places_) {
            if (place.parameter.is_trained()) {
                tensors.push_back({prefix + place.parameter.tensor.name, place.parameter.tensor.shape});
            }
        }
    }
    return tensors;
}

void FlatWeights::read_tensor(const std::string& name, std::span<float> values) const {
    const auto [array, place] = locate(name);
    const float* flat = (this->*array).data();
    place->pair_up(values.size(), [&](size_t index, size_t laid) { values[index] = flat[laid]; });
}

void FlatWeights::write_tensor(const std::string& name, std::span<const float> values) {
    const auto [array, place] = locate(name);
    float* flat = (this->*array).data();
    place->pair_up(values.size(), [&](size_t index, size_t laid) { flat[laid] = values[index]; });
}

void FlatWeights::read_gradient(const std::string& name, std::span<float> values) const {
    const Place& place = place_of(name);
    if (!place.parameter.is_trained()) {
        throw Error("the tensor {} is not trained", name);
    }
    place.pair_up(values.size(), [&](size_t index, size_t laid) { values[index] = gradient_[laid]; });
}

void FlatWeights::restart_optimiser() {
    std::ranges::fill(first_moment_.span(), 0.0F);
    std::ranges::fill(second_moment_.span(), 0.0F);
    std::copy_n(weights_.data(), slow_weights_.size(), slow_weights_.data());
}

const FlatWeights::Place& FlatWeights::place_of(const std::string& name) const {
    const auto found = std::ranges::find_if(
        places_, [&](const Place& place) { return place.parameter.tensor.name == name; });
    if (found == places_.end()) {
        throw Error("the net has no tensor {}", name);
    }
    return *found;
}

std::vector<std::pair<std::string, FlatWeights::Array>> FlatWeights::optimiser_arrays() const {
    std::vector<std::pair<std::string, Array>> arrays = {
        {"optimizer.first_moment.", &FlatWeights::first_moment_},
        {"optimizer.second_moment.", &FlatWeights::second_moment_},
        {"optimizer.slow.", &FlatWeights::slow_weights_}};
    std::erase_if(arrays, [&](const auto& named) { return (this->*named.second).size() == 0; });
    return arrays;
}

std::pair<FlatWeights::Array, const FlatWeights::Place*> FlatWeights::locate(const std::string& name) const {
    for (const auto& [prefix, array] : optimiser_arrays()) {
        if (name.starts_with(prefix)) {
            return {array, &place_of(name.substr(prefix.size()))};
        }
    }
    const Place& place = place_of(name);
    return {place.parameter.is_trained() ? &FlatWeights::weights_ : &FlatWeights::statistics_, &place};
}

}  // namespace plyline::leela
