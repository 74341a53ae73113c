#include "nnue/torch/reference_learner.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>

#include "core/error.h"
#include "core/text.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue {
namespace {

using at::Tensor;

// Lists of rows to sum, as embedding_bag takes them: one bag for each perspective of each position.
struct Bags {
    std::vector<int64_t> rows;
    std::vector<int64_t> starts;

    void start_bag() { starts.push_back(std::ssize(rows)); }

    Tensor sum(const Tensor& table) const {
        const auto options = at::TensorOptions(table.device()).dtype(at::kLong);
        const Tensor sums =
            std::get<0>(at::embedding_bag(table, at::tensor(rows, options), at::tensor(starts, options)));
        return sums.view({-1, kPerspectives, table.size(1)});
    }
};

struct Inputs {
    Bags features;
    Bags factors;
    std::vector<int64_t> stacks;
    std::vector<float> scores;
    std::vector<float> points;
};

void add_view(const Shape& shape, std::span<const uint16_t> rows, size_t position, Inputs& inputs) {
    inputs.features.start_bag();
    inputs.factors.start_bag();
    for (const uint16_t row : rows) {
        if (row >= shape.features->rows()) {
            throw_bad_features(position, *shape.features);
        }
        inputs.features.rows.push_back(row);
        for (const uint16_t factor : factors_of(*shape.features, row)) {
            if (factor != kNoFactor) {
                inputs.factors.rows.push_back(factor);
            }
        }
    }
}

Inputs read_inputs(const Shape& shape, const stream::Batch& batch) {
    const SparseBatch sparse(batch.payload, batch.samples);
    Inputs inputs;
    for (size_t position = 0; position < batch.samples; ++position) {
        const unsigned pieces = sparse.pieces[position];
        check_labels(position, pieces, sparse.results[position]);
        for (size_t side = 0; side < kPerspectives; ++side) {
            const size_t start = (kPerspectives * position + side) * kMostPieces;
            add_view(shape, sparse.features.subspan(start, shape.features->active_count(pieces)), position,
                     inputs);
        }
        inputs.stacks.push_back(static_cast<int64_t>(shape.stack_of(pieces)));
        inputs.scores.push_back(sparse.scores[position]);
        inputs.points.push_back(static_cast<float>(sparse.results[position] + 1) / 2);
    }
    return inputs;
}

Tensor activate(const Tensor& values, Activation activation, double product_scale) {
    Tensor clipped = values.clamp(0, 1);
    switch (activation) {
        case Activation::clipped:
            return clipped;
        case Activation::clipped_squared:
            return clipped.square();
        case Activation::pairwise: {
            const std::vector<Tensor> halves = clipped.chunk(2, -1);
            return halves[0] * halves[1] * product_scale;
        }
        case Activation::squared_and_clipped:
            return at::cat({(values.square() * product_scale).clamp(0, 1), clipped}, -1);
        case Activation::none:
            break;
    }
    return values;
}

Tensor expected_points(const Tensor& score, double scale) {
    return (1 + ((score - kPowerOffset) / scale).sigmoid() - ((-score - kPowerOffset) / scale).sigmoid()) / 2;
}

// KL(target || sigmoid(logit)).
Tensor divergence(const Tensor& target, const Tensor& logit) {
    return at::xlogy(target, target) + at::xlogy(1 - target, 1 - target) - target * at::log_sigmoid(logit) -
           (1 - target) * at::log_sigmoid(-logit);
}

Tensor losses_of(LossKind kind, double lambda, const Tensor& predicted, const Tensor& score,
                 const Tensor& points) {
    if (kind == LossKind::power) {
        const Tensor target = lambda * expected_points(score, kPowerDataScale) + (1 - lambda) * points;
        return (target - expected_points(predicted, kPowerNetScale)).abs().pow(2.5);
    }
    if (kind == LossKind::cross_entropy) {
        const Tensor logit = predicted / kCrossEntropyScale;
        return lambda * divergence((score / kCrossEntropyScale).sigmoid(), logit) +
               (1 - lambda) * divergence(points, logit);
    }
    const Tensor target = lambda * (score / kSquaredScale).sigmoid() + (1 - lambda) * points;
    return (target - (predicted / kSquaredScale).sigmoid()).square();
}

at::Device usable_device(const std::string& name) {
    try {
        const Tensor probe = at::zeros({1}, at::Device(name));
        probe.item<float>();
        return probe.device();
    } catch (const c10::Error&) {
        throw UsageError("--device: libtorch has no device {} on this machine", quote(name));
    }
}

// LLVM's OpenMP makes this file as it starts, only to notice a second copy of itself in the process. It
// removes it at exit, which a killed process never reaches.
void remove_openmp_registration() {
    shm_unlink(fmt::format("/__KMP_REGISTERED_LIB_{}_{}", getpid(), getuid()).c_str());
}

class ReferenceLearner final : public NnueLearner {
public:
    ReferenceLearner(LearnerSettings learner_settings, const std::string& device)
        : NnueLearner(std::move(learner_settings)), device_(usable_device(device)) {
        at::set_num_threads(static_cast<int>(settings().threads));
        remove_openmp_registration();
        for (const Parameter& parameter : parameters()) {
            const std::vector<int64_t> extents(parameter.tensor.shape.begin(), parameter.tensor.shape.end());
            States& states = states_.emplace_back();
            std::ranges::generate(states, [&] { return at::zeros(extents, device_); });
            states[0].set_requires_grad(true);
        }
    }

    std::string description() const override {
        return fmt::format("reference back end, {}, {} thread{}", device_.str(), settings().threads,
                           settings().threads == 1 ? "" : "s");
    }

    double gradient(const stream::Batch& batch, const train::Step& step) override {
        for (States& states : states_) {
            states[0].mutable_grad().reset();
        }
        const Tensor loss = mean_loss(batch, settings().loss.lambda_at(step.progress));
        loss.backward();
        return loss.item<double>();
    }

    void apply(const train::Step& step) override {
        const at::NoGradGuard no_gradient;
        double squared_norm = 0;
        for (size_t index = 0; settings().optimiser.clip_norm > 0 && index < states_.size(); ++index) {
            squared_norm += state_of(index, State::gradient).square().sum().item<double>();
        }
        const double scale = train::clipping_factor(settings().optimiser, std::sqrt(squared_norm));
        const train::UpdateRule rule =
            train::update_rule(settings().optimiser, step.optimiser_step, step.learning_rate);
        for (size_t index = 0; index < states_.size(); ++index) {
            update(index, rule, scale);
        }
        for (size_t index = 0; index < states_.size(); ++index) {
            keep_limit(index);
        }
    }

    double validate(const stream::Batch& batch) override {
        const at::NoGradGuard no_gradient;
        return mean_loss(batch, settings().loss.end_lambda).item<double>();
    }

    void restart_optimiser() override {
        const at::NoGradGuard no_gradient;
        for (size_t index = 0; index < states_.size(); ++index) {
            state_of(index, State::first_moment).zero_();
            state_of(index, State::second_moment).zero_();
            state_of(index, State::slow_weights).copy_(state_of(index, State::weights));
        }
    }

private:
    using States = std::array<Tensor, 4>;  // In the order of State; autograd keeps the gradient.

    const Tensor& state_of(size_t parameter, State state) const {
        return state == State::gradient ? states_[parameter][0].grad()
                                        : states_[parameter][static_cast<size_t>(state)];
    }

    void read_state(size_t parameter, State state, std::span<float> values) const override {
        const Tensor on_host = state_of(parameter, state).detach().cpu().contiguous();
        std::copy_n(on_host.data_ptr<float>(), values.size(), values.begin());
    }

    void write_state(size_t parameter, State state, std::span<const float> values) override {
        const at::NoGradGuard no_gradient;
        const Tensor& tensor = state_of(parameter, state);
        tensor.copy_(at::tensor(at::ArrayRef(values.data(), values.size())).view(tensor.sizes()));
    }

    // Undefined if the shape has none.
    Tensor weights(Role role, size_t layer = 0) const {
        for (size_t index = 0; index < states_.size(); ++index) {
            if (parameters()[index].role == role && parameters()[index].layer == layer) {
                return state_of(index, State::weights);
            }
        }
        return {};
    }

    // [position][perspective][column]
    Tensor sum_rows(const Inputs& inputs, Role own, Role factor) const {
        const Tensor sums = inputs.features.sum(weights(own));
        return shape().is_factorised ? sums + inputs.factors.sum(weights(factor)) : sums;
    }

    // Computes every stack and keeps each position's own.
    Tensor dense(size_t layer, const Tensor& values, const Tensor& stacks) const {
        Tensor weight = weights(Role::layer_weight, layer);
        Tensor bias = weights(Role::layer_bias, layer);
        if (shape().layers[layer].has_shared_part) {
            weight = weight + weights(Role::shared_weight, layer);
            bias = bias + weights(Role::shared_bias, layer);
        }
        const Tensor all = at::linear(values, weight.flatten(0, 1), bias.flatten());
        return at::take_along_dim(all.view({-1, bias.size(0), bias.size(1)}), stacks.view({-1, 1, 1}), 1)
            .squeeze(1);
    }

    Tensor output(const Inputs& inputs) const {
        const Tensor stacks = at::tensor(inputs.stacks, at::kLong).to(device_);
        const Tensor sums = sum_rows(inputs, Role::transformer_weight, Role::transformer_factor) +
                            weights(Role::transformer_bias);
        Tensor values = activate(sums, shape().activation, shape().product_scale).flatten(1);
        Tensor direct = at::zeros({values.size(0)}, device_);
        for (size_t index = 0; index < shape().layers.size(); ++index) {
            const DenseLayer& layer = shape().layers[index];
            values = dense(index, values, stacks);
            if (layer.has_skip) {
                direct = direct + values.select(1, -1);
                values = values.slice(1, 0, -1);
            }
            values = activate(values, layer.activation, shape().product_scale);
        }
        if (shape().has_psqt) {
            const Tensor psqt = sum_rows(inputs, Role::psqt_weight, Role::psqt_factor);
            direct = direct +
                     (psqt.select(1, 0) - psqt.select(1, 1)).gather(1, stacks.unsqueeze(1)).squeeze(1) / 2;
        }
        return values.squeeze(1) + direct;
    }

    Tensor mean_loss(const stream::Batch& batch, double lambda) const {
        const Inputs inputs = read_inputs(shape(), batch);
        return losses_of(settings().loss.kind, lambda, output(inputs) * shape().score_scale,
                         at::tensor(inputs.scores).to(device_), at::tensor(inputs.points).to(device_))
            .mean();
    }

    void update(size_t parameter, const train::UpdateRule& rule, double gradient_scale) const {
        const Tensor& weight = state_of(parameter, State::weights);
        const Tensor& first = state_of(parameter, State::first_moment);
        const Tensor& second = state_of(parameter, State::second_moment);
        // The gradient's own storage then serves for the divisor: fresh pages cost more than the arithmetic.
        const Tensor& gradient = state_of(parameter, State::gradient).mul_(gradient_scale);
        first.mul_(rule.beta1).add_(gradient, 1 - rule.beta1);
        second.mul_(rule.beta2).addcmul_(gradient, gradient, 1 - rule.beta2);
        weight.mul_(rule.decay);
        if (rule.is_adaptive) {
            weight.addcdiv_(first, gradient.copy_(second).sqrt_().add_(rule.epsilon), -rule.rate);
        } else {
            weight.add_(first, -rule.rate);
        }
        if (rule.looks_ahead) {
            weight.copy_(state_of(parameter, State::slow_weights).lerp_(weight, 0.5));
        }
    }

    void keep_limit(size_t index) const {
        const Parameter& parameter = parameters()[index];
        const Tensor& weight = state_of(index, State::weights);
        if (parameter.role == Role::layer_weight && shape().layers[parameter.layer].has_shared_part) {
            const Tensor shared = weights(Role::shared_weight, parameter.layer);
            weight.clamp_(-parameter.limit - shared, parameter.limit - shared);
        } else if (std::isfinite(parameter.limit)) {
            weight.clamp_(-parameter.limit, parameter.limit);
        }
    }

    at::Device device_;
    std::vector<States> states_;
};

}  // namespace

std::unique_ptr<train::Learner> make_reference_learner(LearnerSettings settings, const std::string& device) {
    return std::make_unique<ReferenceLearner>(std::move(settings), device);
}

}  // namespace plyline::nnue
