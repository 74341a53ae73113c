#include "leela/torch/reference_learner.h"

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/stack.h>

#include "leela/parameters.h"
#include "leela/tuned/tuned_learner.h"
#include "train/torch/torch_learner.h"

namespace plyline::leela {
namespace {

using at::Tensor;

// Its exponential is zero in float32.
constexpr double kIllegalLogit = -1e4;

std::vector<train::StoredTensor> stored_tensors(const Shape& shape) {
    std::vector<train::StoredTensor> tensors;
    for (const Parameter& parameter : parameters_of(shape)) {
        tensors.push_back({parameter.tensor, parameter.is_trained()});
    }
    return tensors;
}

Tensor mean_cross_entropy(const Tensor& logits, const Tensor& targets) {
    return logits.log_softmax(1).mul(targets).sum(1).mean().neg();
}

Tensor accuracy(const Tensor& logits, const Tensor& targets) {
    const Tensor chosen = targets.gather(1, logits.argmax(1, true));
    return chosen.eq(targets.amax(1, true)).logical_and(chosen.gt(0)).to(at::kFloat).mean();
}

class ReferenceLearner final : public train::TorchLearner {
public:
    ReferenceLearner(const train::LearnerRequest& request, const LearnerSettings& settings)
        : TorchLearner(request, stored_tensors(settings.shape), learner_figures(),
                       settings.is_mixed_precision),
          settings_(settings),
          layers_(layers_of(settings.shape)) {
        constexpr std::array<uint8_t, 8> kFileBits = {1, 2, 4, 8, 16, 32, 64, 128};
        file_bits_ = train::to_device(kFileBits.data(), {kFileBits.size()}, at::kByte, device());
        head_offsets_ =
            train::to_device(policy_head_offsets().data(), {kPolicySize}, at::kShort, device()).to(at::kLong);
    }

    void initialise(uint64_t seed) override { write_initial_values(settings_.shape, seed, *this); }

private:
    // A row for each sample.
    template <typename Item>
    Tensor upload(const BatchView& batch, std::span<const Item> values, at::ScalarType type) const {
        const size_t width = values.size_bytes() / batch.size() / c10::elementSize(type);
        return train::to_device(
            values.data(), {static_cast<int64_t>(batch.size()), static_cast<int64_t>(width)}, type, device());
    }

    Tensor input_planes(const BatchView& batch) const {
        const Tensor ranks = upload(batch, batch.planes, at::kByte).view({-1, kInputPlanes, 8, 1});
        const Tensor planes =
            ranks.bitwise_and(file_bits_).ne(0).to(at::kFloat, false, false, at::MemoryFormat::ChannelsLast);
        planes.select(1, kRule50Plane).mul_(upload(batch, batch.rule50, at::kFloat).view({-1, 1, 1}));
        return planes;
    }

    // -1 for an illegal move.
    Tensor policy_targets(const BatchView& batch, const Tensor& known) const {
        const Tensor unlisted = known.bitwise_and(kKnowsLegalMoves).ne(0).to(at::kFloat).neg();
        return unlisted.repeat({1, kPolicySize + 1})
            .scatter_(1, upload(batch, batch.moves, at::kShort).to(at::kLong),
                      upload(batch, batch.probabilities, at::kFloat))
            .narrow(1, 0, kPolicySize);
    }

    Tensor value_targets(const BatchView& batch) const {
        const Tensor blended = upload(batch, batch.result, at::kFloat)
                                   .lerp(upload(batch, batch.best, at::kFloat), settings_.objective.q_ratio);
        const Tensor lead = blended.select(1, 0);
        const Tensor draw = blended.select(1, 1);
        const Tensor decisive = draw.neg().add(1);
        return at::stack({decisive.add(lead).div(2), draw, decisive.sub(lead).div(2)}, 1);
    }

    const Tensor& tensor(const Layer& layer, Role role) const { return store().at(layer.tensor(role).name); }

    Tensor through(const Layer& layer, const Tensor& input, bool is_training) const {
        const Tensor bias = layer.finish == Finish::bias ? tensor(layer, Role::bias) : Tensor();
        if (layer.side == 0) {
            return at::linear(input, tensor(layer, Role::matrix), bias);
        }
        Tensor raw =
            at::conv2d(input, tensor(layer, Role::kernel), bias, 1, static_cast<int64_t>(layer.side / 2));
        if (layer.finish != Finish::norm) {
            return raw;
        }
        return at::batch_norm(raw, tensor(layer, Role::norm_scale), tensor(layer, Role::norm_shift),
                              tensor(layer, Role::norm_mean), tensor(layer, Role::norm_variance), is_training,
                              kNormMomentum, kNormEpsilon, /*cudnn_enabled=*/true);
    }

    Tensor through(const BlockLayers& block, const Tensor& input, bool is_training) const {
        Tensor branch = through(block.second, through(block.first, input, is_training).relu_(), is_training);
        if (block.squeeze) {
            const Tensor squeezed = through(*block.squeeze, branch.mean({2, 3}), is_training).relu();
            const auto halves =
                through(*block.excite, squeezed, is_training).unsqueeze(2).unsqueeze(3).chunk(2, 1);
            branch = branch.mul(halves[0].sigmoid()).add_(halves[1]);
        }
        return input.add(branch).relu_();
    }

    Tensor through(const HeadLayers& head, const Tensor& tower, bool is_training) const {
        const Tensor flattened = through(head.convolution, tower, is_training).relu_().flatten(1);
        return through(head.output, through(head.hidden, flattened, is_training).relu(), is_training)
            .to(at::kFloat);
    }

    Losses losses(const stream::Batch& given, const train::Step* step) override {
        const BatchView batch = checked_batch(given, settings_.shape);
        const bool is_training = step != nullptr;
        const Tensor known = upload(batch, batch.known, at::kByte);
        Tensor tower = through(layers_.stem, input_planes(batch), is_training).relu_();
        for (const BlockLayers& block : layers_.blocks) {
            tower = through(block, tower, is_training);
        }

        const Tensor head = through(layers_.policy_output,
                                    through(layers_.policy_hidden, tower, is_training).relu_(), is_training);
        const Tensor marked = policy_targets(batch, known);
        const Tensor shares = marked.clamp_min(0);
        const Tensor move_logits = head.flatten(1)
                                       .index_select(1, head_offsets_)
                                       .to(at::kFloat)
                                       .masked_fill(marked.lt(0), kIllegalLogit);
        const Tensor policy = mean_cross_entropy(move_logits, shares);

        const Tensor outcome_logits = through(layers_.value, tower, is_training);
        const Tensor outcomes = value_targets(batch);
        const Tensor value = mean_cross_entropy(outcome_logits, outcomes);

        Tensor moves_left = value.new_zeros({});
        if (layers_.moves_left) {
            const Tensor plies = through(*layers_.moves_left, tower, is_training).relu();
            const Tensor each =
                at::huber_loss(plies.div(kPliesPerLossUnit),
                               upload(batch, batch.plies_left, at::kFloat).div(kPliesPerLossUnit),
                               at::Reduction::None, kHuberDelta);
            moves_left = each.mul(known.bitwise_and(kKnowsPliesLeft).ne(0)).mean();
        }

        const Objective& objective = settings_.objective;
        return {
            policy.mul(objective.policy_weight)
                .add(value, objective.value_weight)
                .add(moves_left, objective.moves_left_weight),
            {policy, value, moves_left, accuracy(move_logits, shares), accuracy(outcome_logits, outcomes)}};
    }

    void constrain() override {
        for (const Layer* layer : layers_.all()) {
            if (layer->norm_limit > 0) {
                const Tensor& kernel = tensor(*layer, Role::kernel);
                kernel.div_(kernel.norm().div_(layer->norm_limit).clamp_min_(1));
            }
        }
    }

    LearnerSettings settings_;
    Layers layers_;
    Tensor file_bits_;
    Tensor head_offsets_;
};

}  // namespace

std::unique_ptr<train::Learner> make_reference_learner(const train::LearnerRequest& request,
                                                       const LearnerSettings& settings) {
    return std::make_unique<ReferenceLearner>(request, settings);
}

}  // namespace plyline::leela
