#include "nnue/learner/nnue_learner.h"

#include <array>

#include "core/error.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue {
namespace {

std::string state_name(const Parameter& parameter, State state) {
    constexpr std::array<std::string_view, 4> kStateNames = {"", "first_moment", "second_moment", "slow"};
    if (state == State::weights) {
        return parameter.tensor.name;
    }
    return fmt::format("{}{}.{}", train::kOptimiserPrefix, kStateNames.at(static_cast<size_t>(state)),
                       parameter.tensor.name);
}

}  // namespace

NnueLearner::NnueLearner(LearnerSettings settings)
    : settings_(std::move(settings)), parameters_(parameters_of(settings_.shape)) {}

std::vector<State> NnueLearner::saved_states() const {
    std::vector<State> states = {State::weights, State::first_moment, State::second_moment};
    if (settings_.optimiser.has_slow_weights()) {
        states.push_back(State::slow_weights);
    }
    return states;
}

std::vector<train::TensorInfo> NnueLearner::tensors() const {
    std::vector<train::TensorInfo> tensors;
    for (const State state : saved_states()) {
        for (const Parameter& parameter : parameters_) {
            tensors.push_back({state_name(parameter, state), parameter.tensor.shape});
        }
    }
    return tensors;
}

std::pair<size_t, State> NnueLearner::find_state(const std::string& name, size_t size) const {
    for (const State state : saved_states()) {
        for (size_t index = 0; index < parameters_.size(); ++index) {
            if (state_name(parameters_[index], state) == name && parameters_[index].tensor.size() == size) {
                return {index, state};
            }
        }
    }
    throw Error("the net {} has no tensor '{}' of {} values", shape().name, name, size);
}

void NnueLearner::read_tensor(const std::string& name, std::span<float> values) const {
    const auto [parameter, state] = find_state(name, values.size());
    read_state(parameter, state, values);
}

void NnueLearner::write_tensor(const std::string& name, std::span<const float> values) {
    const auto [parameter, state] = find_state(name, values.size());
    write_state(parameter, state, values);
}

void NnueLearner::read_gradient(const std::string& name, std::span<float> values) const {
    read_state(find_state(name, values.size()).first, State::gradient, values);
}

void NnueLearner::initialise(uint64_t seed) {
    for (size_t index = 0; index < parameters_.size(); ++index) {
        std::vector<float> values(parameters_[index].tensor.size());
        initial_values(shape(), parameters_[index], seed, values);
        write_state(index, State::weights, values);
    }
}

void check_labels(size_t position, unsigned pieces, int result) {
    if (pieces < 2 || pieces > kMostPieces || result < -1 || result > 1) {
        throw Error("position {} of a batch is impossible: {} pieces and result {}", position, pieces,
                    result);
    }
}

void throw_bad_features(size_t position, const FeatureSet& features) {
    throw Error("position {} of a batch has features that {} cannot have", position, features.name);
}

}  // namespace plyline::nnue
