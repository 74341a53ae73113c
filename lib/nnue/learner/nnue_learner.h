// What the NNUE back ends share: their settings, and the names under which their state is saved.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "nnue/learner/loss.h"
#include "nnue/parameters.h"
#include "nnue/shape.h"
#include "train/learner.h"

namespace plyline::nnue {

struct LearnerSettings {
    Shape shape;
    LossSettings loss;
    train::OptimiserSettings optimiser;
    size_t threads = 1;
};

// The arrays that a back end keeps for each parameter.
enum class State { weights, first_moment, second_moment, slow_weights, gradient };

class NnueLearner : public train::Learner {
public:
    std::vector<train::TensorInfo> tensors() const final;
    void read_tensor(const std::string& name, std::span<float> values) const final;
    void write_tensor(const std::string& name, std::span<const float> values) final;
    void read_gradient(const std::string& name, std::span<float> values) const final;
    void initialise(uint64_t seed) final;

protected:
    explicit NnueLearner(LearnerSettings settings);

    const LearnerSettings& settings() const { return settings_; }
    const Shape& shape() const { return settings_.shape; }
    const std::vector<Parameter>& parameters() const { return parameters_; }

private:
    // `parameter` indexes parameters(), and `values` are laid out as that describes.
    virtual void read_state(size_t parameter, State state, std::span<float> values) const = 0;
    virtual void write_state(size_t parameter, State state, std::span<const float> values) = 0;

    std::vector<State> saved_states() const;
    std::pair<size_t, State> find_state(const std::string& name, size_t size) const;

    LearnerSettings settings_;
    std::vector<Parameter> parameters_;
};

// Batches come from another process, so a back end checks what it takes from one. These throw Error.
void check_labels(size_t position, unsigned pieces, int result);
[[noreturn]] void throw_bad_features(size_t position, const FeatureSet& features);

}  // namespace plyline::nnue
