#include "leela/torch/reference_learner.h"

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/stack.h>

#include "leela/parameters.h"
#include "train/torch/torch_learner.h"

namespace plyline::leela {
namespace {

using at::Tensor;
using train::HostArray;

// Its exponential is zero in float32.
constexpr double kIllegalLogit = -1e4;

Tensor mean_cross_entropy(const Tensor& logits, const Tensor& targets) {
    return logits.log_softmax(1).mul(targets).sum(1).mean().neg();
}

Tensor accuracy(const Tensor& logits, const Tensor& targets) {
    const Tensor chosen = targets.gather(1, logits.argmax(1, true));
    return chosen.eq(targets.amax(1, true)).logical_and(chosen.gt(0)).to(at::kFloat).mean();
}

// A batch on the device, as compact as it came, with a row for each sample.
struct DeviceBatch {
    DeviceBatch(const BatchView& batch, const train::Uploader& uploader) {
        auto sent =
            uploader.send(HostArray(batch.planes, at::kByte), HostArray(batch.rule50, at::kFloat),
                          HostArray(batch.known, at::kByte), HostArray(batch.moves, at::kShort),
                          HostArray(batch.probabilities, at::kFloat), HostArray(batch.result, at::kFloat),
                          HostArray(batch.best, at::kFloat), HostArray(batch.plies_left, at::kFloat));
        for (Tensor& tensor : sent) {
            tensor = tensor.view({static_cast<int64_t>(batch.size()), -1});
        }
        std::tie(ranks, rule50, known, moves, probabilities, result, best, plies_left) = std::tuple_cat(sent);
    }

    Tensor input_planes() const {
        Tensor planes = train::unpack_bits(ranks.view({-1, kInputPlanes, 8}))
                            .to(at::kFloat, false, false, at::MemoryFormat::ChannelsLast);
        planes.select(1, kRule50Plane).mul_(rule50.view({-1, 1, 1}));
        return planes;
    }

    // -1 for an illegal move.
    Tensor policy_targets() const {
        const Tensor unlisted = known.bitwise_and(kKnowsLegalMoves).ne(0).to(at::kFloat).neg();
        return unlisted.repeat({1, kPolicySize + 1})
            .scatter_(1, moves.to(at::kLong), probabilities)
            .narrow(1, 0, kPolicySize);
    }

    Tensor value_targets(double q_ratio) const {
        const Tensor blended = result.lerp(best, q_ratio);
        const Tensor lead = blended.select(1, 0);
        const Tensor draw = blended.select(1, 1);
        const Tensor decisive = draw.neg().add(1);
        return at::stack({decisive.add(lead).div(2), draw, decisive.sub(lead).div(2)}, 1);
    }

    Tensor ranks;
    Tensor rule50;
    Tensor known;
    Tensor moves;
    Tensor probabilities;
    Tensor result;
    Tensor best;
    Tensor plies_left;
};

class ReferenceLearner final : public train::TorchLearner {
public:
    ReferenceLearner(const train::LearnerRequest& request, const LearnerSettings& settings)
        : TorchLearner(request, stored_parameters(settings.shape), learner_figures(), settings.precision),
          settings_(settings),
          layers_(layers_of(settings.shape)),
          head_offsets_(uploader().send(HostArray(policy_head_offsets(), at::kShort))[0].to(at::kLong)) {}

private:
    const Tensor& tensor(const Layer& layer, Role role) const { return leaf(layer.tensor(role).name); }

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
        const DeviceBatch batch(checked_batch(given, settings_.shape), uploader());
        const bool is_training = step != nullptr;
        Tensor tower = through(layers_.stem, batch.input_planes(), is_training).relu_();
        for (const BlockLayers& block : layers_.blocks) {
            tower = through(block, tower, is_training);
        }

        const Tensor head = through(layers_.policy_output,
                                    through(layers_.policy_hidden, tower, is_training).relu_(), is_training);
        const Tensor marked = batch.policy_targets();
        const Tensor shares = marked.clamp_min(0);
        const Tensor move_logits = head.flatten(1)
                                       .index_select(1, head_offsets_)
                                       .to(at::kFloat)
                                       .masked_fill(marked.lt(0), kIllegalLogit);
        const Tensor policy = mean_cross_entropy(move_logits, shares);

        const Tensor outcome_logits = through(layers_.value, tower, is_training);
        const Tensor outcomes = batch.value_targets(settings_.objective.q_ratio);
        const Tensor value = mean_cross_entropy(outcome_logits, outcomes);

        Tensor moves_left = value.new_zeros({});
        if (layers_.moves_left) {
            const Tensor plies = through(*layers_.moves_left, tower, is_training).relu();
            const Tensor each =
                at::huber_loss(plies.div(kPliesPerLossUnit), batch.plies_left.div(kPliesPerLossUnit),
                               at::Reduction::None, kHuberDelta);
            moves_left = each.mul(batch.known.bitwise_and(kKnowsPliesLeft).ne(0)).mean();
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
    Tensor head_offsets_;
};

}  // namespace

std::unique_ptr<train::Learner> make_reference_learner(const train::LearnerRequest& request,
                                                       const LearnerSettings& settings) {
    return std::make_unique<ReferenceLearner>(request, settings);
}

}  // namespace plyline::leela
