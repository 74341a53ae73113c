#include "nnue/learner/nnue_learner.h"

#include <array>
#include <cmath>

#include "core/error.h"
#include "nnue/batch_result.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue {
namespace {

std::string mean_second_moment_name() {
    return fmt::format("{}mean_second_moment", train::kOptimiserPrefix);
}

}  // namespace

bool has_state(const train::OptimiserSettings& optimiser, State state) {
    if (state == State::slow_weights) {
        return optimiser.has_slow_weights();
    }
    return state != State::other_moment || optimiser.is_ranger_lite();
}

NnueLearner::NnueLearner(LearnerSettings settings)
    : settings_(std::move(settings)), parameters_(parameters_of(settings_.shape)) {
    for (const Parameter& parameter : parameters_) {
        parameter_count_ += parameter.tensor.size();
    }
}

std::string NnueLearner::state_name(const Parameter& parameter, State state) const {
    constexpr std::array<std::string_view, kStoredStates> kStateNames = {
        "fast", "first_moment", "second_moment", "slow", "other_moment"};
    if (state == published_state(settings_.optimiser)) {
        return parameter.tensor.name;
    }
    return fmt::format("{}{}.{}", train::kOptimiserPrefix, kStateNames.at(static_cast<size_t>(state)),
                       parameter.tensor.name);
}

std::vector<State> NnueLearner::saved_states() const {
    std::vector<State> states = {published_state(settings_.optimiser)};
    for (size_t index = 0; index < kStoredStates; ++index) {
        const auto state = static_cast<State>(index);
        if (state != states.front() && has_state(settings_.optimiser, state)) {
            states.push_back(state);
        }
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
    if (settings_.optimiser.is_ranger_lite()) {
        tensors.push_back({mean_second_moment_name(), {1}});
    }
    return tensors;
}

bool NnueLearner::is_mean_second_moment(const std::string& name, size_t size) const {
    return settings_.optimiser.is_ranger_lite() && size == 1 && name == mean_second_moment_name();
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
    if (is_mean_second_moment(name, values.size())) {
        values[0] = mean_second_moment();
        return;
    }
    const auto [parameter, state] = find_state(name, values.size());
    read_state(parameter, state, values);
}

void NnueLearner::write_tensor(const std::string& name, std::span<const float> values) {
    if (is_mean_second_moment(name, values.size())) {
        set_mean_second_moment(values[0]);
        return;
    }
    const auto [parameter, state] = find_state(name, values.size());
    write_state(parameter, state, values);
}

void NnueLearner::read_gradient(const std::string& name, std::span<float> values) const {
    read_state(find_state(name, values.size()).first, State::gradient, values);
}

void NnueLearner::initialise(uint64_t seed) {
    for (size_t index = 0; index < parameters_.size(); ++index) {
        std::vector<float> values(parameters_[index].tensor.size());
        const auto fill = settings_.decays_buckets() ? initial_values_in_factors : initial_values;
        fill(shape(), parameters_[index], seed, values);
        write_state(index, published_state(settings_.optimiser), values);
    }
}

void NnueLearner::restart_optimiser() {
    set_mean_second_moment(0);
    restart_states();
}

bool NnueLearner::needs_gradient_norm() const {
    return settings_.optimiser.clip_norm > 0 || settings_.optimiser.is_ranger_lite();
}

double NnueLearner::accept_gradient_norm(double norm) {
    const double scale = train::clipping_factor(settings_.optimiser, norm);
    const double mean_square = scale * norm * scale * norm / static_cast<double>(parameter_count_);
    mean_second_moment_ =
        static_cast<float>(std::lerp(mean_square, double{mean_second_moment_}, settings_.optimiser.beta2));
    return scale;
}

train::UpdateRule NnueLearner::rule_for(const Parameter& parameter, const train::Step& step) const {
    train::OptimiserSettings optimiser = settings_.optimiser;
    optimiser.weight_decay = settings_.decay_of(parameter);
    return train::update_rule(optimiser, step.optimiser_step, step.learning_rate, mean_second_moment_);
}

void check_labels(size_t position, unsigned pieces, int result) {
    if (pieces < 2 || pieces > kMostPieces || !BatchResult(result).is_possible()) {
        throw Error("sample {} of the batch is impossible: {} pieces and result {}", position + 1, pieces,
                    result);
    }
}

void throw_bad_features(size_t position, const FeatureSet& features) {
    throw Error("sample {} of the batch has features that {} cannot have", position + 1, features.name);
}

}  // namespace plyline::nnue
