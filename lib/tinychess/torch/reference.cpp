#include "tinychess/torch/reference.h"

#include <algorithm>

#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include "chess/move_generation.h"
#include "tinychess/learner.h"
#include "tinychess/ppo_loss.h"
#include "tinychess/replay_buffer.h"
#include "tinychess/torch/tensor_pass.h"
#include "train/torch/autocast.h"
#include "train/torch/device.h"
#include "train/torch/threads.h"
#include "train/torch/torch_learner.h"

namespace plyline::tinychess {
namespace {

using at::Tensor;

class ReferenceLearner final : public train::TorchLearner {
public:
    ReferenceLearner(const train::LearnerRequest& request, const Settings& settings,
                     train::Precision precision)
        : TorchLearner(request, stored_parameters(), learner_figures(), precision),
          settings_(settings.loss),
          replay_(settings.replay, request.batch_size, request.seed),
          pass_(parse_steps(request.net)) {
        for (const train::TensorInfo& tensor : parameter_tensors()) {
            weights_.push_back(leaf(tensor.name));
        }
    }

    train::Replay* replay() override { return &replay_; }

private:
    // Each is a column, with a row for each sample.
    struct Played {
        Tensor moves;
        Tensor log_probabilities;
        Tensor targets;
        Tensor advantages;
        Tensor shares;
    };

    // Also fills the pass.
    Played send_samples() {
        const PpoLoss loss(settings_, samples_);
        std::vector<int64_t> moves;
        std::vector<std::array<float, 4>> numbers;
        pass_.clear();
        for (const Experience& sample : samples_) {
            const chess::MoveList legal = legal_moves(sample.position);
            pass_.add(sample.position, sample.previous, legal);
            moves.push_back(std::ranges::find(legal, sample.move) - legal.begin());
            numbers.push_back({sample.log_probability, sample.target,
                               static_cast<float>(loss.advantage_of(sample)),
                               static_cast<float>(loss.share_of(sample))});
        }
        const auto sent =
            uploader().send(train::HostArray(moves, at::kLong), train::HostArray(numbers, at::kFloat));
        const std::vector<Tensor> columns = sent[1].view({std::ssize(samples_), -1}).split(1, 1);
        return {sent[0].unsqueeze(1), columns[0], columns[1], columns[2], columns[3]};
    }

    Losses losses(const stream::Batch& batch, const train::Step* /*step*/) override {
        read_experience(batch, samples_);
        const Played played = send_samples();
        const TensorOutputs outputs = pass_.forward(weights_, uploader());
        const auto mean = [&](const Tensor& column) { return column.mul(played.shares).sum(); };

        const Tensor logarithms = outputs.logits.log_softmax(1);
        const Tensor log_ratio = logarithms.gather(1, played.moves).sub(played.log_probabilities);
        // Beyond this a ratio would be infinite, and the clip's gradient of 0 times that is not a number.
        constexpr double kLargestLogRatio = 80;
        const Tensor ratio = log_ratio.clamp_max(kLargestLogRatio).exp();
        const Tensor gain = ratio.mul(played.advantages);
        const Tensor clipped_gain =
            ratio.detach().clamp(1 - settings_.clip, 1 + settings_.clip).mul(played.advantages);
        const Tensor is_clipped = clipped_gain.lt(gain);

        const Tensor policy = mean(clipped_gain.where(is_clipped, gain)).neg();
        const Tensor value = mean(outputs.values.sub(played.targets).square());
        const Tensor entropy = mean(logarithms.exp().mul(logarithms).sum(1, /*keepdim=*/true)).neg();
        const Tensor steps = mean(outputs.steps);
        return {policy.add(value, settings_.value_cost)
                    .sub(entropy, settings_.entropy_bonus)
                    .add(steps, settings_.compute_cost),
                {policy, value, entropy, steps, mean(is_clipped)},
                experience_figures(samples_, replay_.dropped())};
    }

    LossSettings settings_;
    ReplayBuffer replay_;
    TensorPass pass_;
    std::vector<Tensor> weights_;
    std::vector<Experience> samples_;
};

class ReferenceNet final : public PlayingNet {
public:
    ReferenceNet(const selfplay::ActorRequest& request, train::Precision precision)
        : device_(request.device),
          precision_(precision),
          uploader_(device_),
          pass_(parse_steps(request.net)) {}

    std::string description() const override {
        return fmt::format("reference back end, {}, {}", device_.str(), name_of(precision_));
    }

    size_t lanes() const override { return 1; }
    size_t most_positions() const override { return SIZE_MAX; }

    void set_weights(const Parameters& weights) override {
        weights_.clear();
        for (const train::TensorInfo& tensor : parameter_tensors()) {
            const auto [flat] =
                uploader_.send(train::HostArray(weights[part_named(tensor.name)], at::kFloat));
            weights_.push_back(flat.view(std::vector<int64_t>(tensor.shape.begin(), tensor.shape.end())));
        }
    }

    void clear(size_t /*lane*/) override { pass_.clear(); }

    void add(size_t /*lane*/, const chess::Position& position, chess::Move previous,
             std::span<const chess::Move> moves) override {
        pass_.add(position, previous, moves);
    }

    std::span<Outputs> forward(size_t /*lane*/) override {
        const train::Autocast autocast(device_, precision_);
        const TensorOutputs computed = pass_.forward(weights_, uploader_);
        answers_ = at::cat({computed.values, computed.steps, computed.logits}, 1).cpu();
        outputs_.clear();
        auto* row = answers_.data_ptr<float>();
        for (const size_t moves : pass_.move_counts()) {
            outputs_.push_back({.logits = {row + 2, moves}, .value = row[0], .steps = row[1]});
            row += answers_.size(1);
        }
        return outputs_;
    }

private:
    at::Device device_;
    train::Precision precision_;
    train::Uploader uploader_;
    TensorPass pass_;
    std::vector<Tensor> weights_;
    Tensor answers_;  // On the host. The outputs point into it.
    std::vector<Outputs> outputs_;
};

}  // namespace

std::unique_ptr<train::Learner> make_reference_learner(const train::LearnerRequest& request,
                                                       const Settings& settings, train::Precision precision) {
    return std::make_unique<ReferenceLearner>(request, settings, precision);
}

std::unique_ptr<PlayingNet> make_reference_net(const selfplay::ActorRequest& request,
                                               train::Precision precision) {
    train::use_threads(request.threads);
    train::use_device(request.device);
    return std::make_unique<ReferenceNet>(request, train::resolve_precision(precision, request.device));
}

}  // namespace plyline::tinychess
