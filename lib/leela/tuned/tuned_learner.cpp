#include "leela/tuned/tuned_learner.h"

#include <bit>
#include <deque>

#include <fmt/format.h>

#include "core/numbers.h"
#include "leela/tuned/dense_head.h"
#include "leela/tuned/residual_block.h"
#include "leela/tuned/sample_losses.h"

namespace plyline::leela {
namespace {

constexpr size_t kValidatedByLane = 96;

size_t widest_board(const Shape& shape) {
    return padded(std::max(
        {kInputPlanes, kPolicyHeadPlanes, shape.filters, shape.value.channels, shape.moves_left.channels}));
}

BatchView part_of(BatchView batch, size_t first, size_t count) {
    const size_t samples = batch.size();
    const auto narrow = [&](auto&... tensors) {
        ((tensors = tensors.subspan(tensors.size() / samples * first, tensors.size() / samples * count)),
         ...);
    };
    narrow(batch.planes, batch.rule50, batch.input_formats, batch.known, batch.move_counts, batch.moves,
           batch.probabilities, batch.result, batch.best, batch.plies_left);
    return batch;
}

BoardSource planes_of(const BatchView& batch) {
    return [&batch](size_t sample, float* room) {
        constexpr size_t kChannels = padded(kInputPlanes);
        std::fill_n(room, kSquares * kChannels, 0.0F);
        for (size_t plane = 0; plane < kInputPlanes; ++plane) {
            const float value = plane == kRule50Plane ? batch.rule50[sample] : 1;
            for (uint64_t bits = batch.planes[sample * kInputPlanes + plane]; bits != 0; bits &= bits - 1) {
                room[std::countr_zero(bits) * kChannels + plane] = value;
            }
        }
        return room;
    };
}

class TunedLearner final : public train::StoredLearner {
public:
    TunedLearner(const train::LearnerRequest& request, const LearnerSettings& settings, const Layers& layers)
        : settings_(settings),
          team_(request.threads, widest_board(settings.shape)),
          weights_(settings.shape, request.optimiser, team_),
          winograd_(team_),
          shop_{team_, weights_, winograd_,
                settings.precision == train::Precision::bfloat16 ? kernels::Precision::bfloat16
                                                                 : kernels::Precision::float32},
          stem_(layers.stem, shop_),
          policy_hidden_(layers.policy_hidden, shop_),
          policy_output_(layers.policy_output, shop_),
          value_(layers.value, shop_),
          policy_gradient_(kSquares * policy_output_.channels()),
          tower_gradient_(kSquares * stem_.channels()),
          spare_(kSquares * stem_.channels()) {
        for (const BlockLayers& block : layers.blocks) {
            blocks_.emplace_back(block, shop_);
        }
        if (layers.moves_left) {
            moves_left_.emplace(*layers.moves_left, shop_);
        }
    }

    std::string description() const override {
        return fmt::format("tuned back end, {}, {} activations, {}", kernels::instruction_set(),
                           kernels::name_of(shop_.storage), format_count(team_.threads(), "thread"));
    }

    double gradient(const stream::Batch& batch, const train::Step& step) override {
        const BatchView view = checked_batch(batch, settings_.shape);
        forward(view, true);
        const double loss = measure(view, 1 / static_cast<double>(view.size() * step.parts), true);
        if (step.part == 0) {
            weights_.clear_gradient();
        }
        backward(view);
        return loss;
    }

    double validate(const stream::Batch& batch) override {
        return weights_.with_published_weights(
            [&] { return measure_in_parts(checked_batch(batch, settings_.shape)); });
    }

    std::span<const train::Figure> figures() const override { return figures_; }

private:
    FlatWeights& store() const override { return weights_; }

    double measure_in_parts(const BatchView& view) {
        // The layers keep their boards, so a large batch is taken in parts.
        const size_t most = kValidatedByLane * team_.threads();
        train::FigureSums sums;
        double loss = 0;
        for (size_t first = 0; first < view.size(); first += most) {
            const BatchView part = part_of(view, first, std::min(most, view.size() - first));
            const double share = static_cast<double>(part.size()) / static_cast<double>(view.size());
            forward(part, false);
            loss += share * measure(part, 0, false);
            sums.add(figures_, share);
        }
        std::ranges::copy(sums.results(), figures_.begin());
        return loss;
    }

    // The input of that block. After the last comes the heads'.
    BoardSource tower_before(size_t block) const {
        return block == 0 ? stem_.rectified() : blocks_[block - 1].output();
    }

    void forward(const BatchView& batch, bool is_training) {
        team_.share_out(batch.size());
        for (SampleRows* rows : {&policy_gradient_, &tower_gradient_, &spare_}) {
            rows->reserve(batch.size());
        }
        stem_.forward(planes_of(batch), is_training);
        for (size_t block = 0; block < blocks_.size(); ++block) {
            blocks_[block].forward(tower_before(block), is_training);
        }
        const BoardSource tower = tower_before(blocks_.size());
        policy_hidden_.forward(tower, is_training);
        policy_output_.forward(policy_hidden_.rectified(), is_training);
        value_.forward(tower, is_training);
        if (moves_left_) {
            moves_left_->forward(tower, is_training);
        }
    }

    // Returns the mean loss, and leaves its gradient at the heads' outputs, with `weight` for each sample.
    double measure(const BatchView& batch, double weight, bool is_training) {
        const Objective& objective = settings_.objective;
        const size_t channels = policy_output_.channels();
        sample_figures_.resize(batch.size());
        team_.for_samples([&](size_t sample, const Lane& lane) {
            const float* logits = policy_output_.finished(sample, lane.room(0), false);
            float* gradient = policy_gradient_[sample];
            std::fill_n(gradient, kSquares * channels, 0.0F);
            const SampleLoss policy =
                policy_loss(batch, sample, logits, channels, weight * objective.policy_weight, gradient);
            if (is_training) {
                // A bias needs only the first half of these sums.
                board_kernels().sum_channels(gradient, gradient, channels, lane.room(0));
                policy_output_.note_sums(lane.room(0), lane);
            }
            const SampleLoss value = value_loss(batch, sample, objective.q_ratio,
                                                weight * objective.value_weight, value_.outputs(sample));
            const double moves_left =
                moves_left_ ? moves_left_loss(batch, sample, weight * objective.moves_left_weight,
                                              *moves_left_->outputs(sample))
                            : 0;
            sample_figures_[sample] = {policy.loss, value.loss, moves_left, policy.is_right ? 1.0 : 0.0,
                                       value.is_right ? 1.0 : 0.0};
        });
        for (size_t index = 0; index < figures_.size(); ++index) {
            double sum = 0;
            for (const auto& figures : sample_figures_) {
                sum += figures.at(index);
            }
            figures_[index].value = sum / static_cast<double>(batch.size());
        }
        return objective.policy_weight * figures_[0].value + objective.value_weight * figures_[1].value +
               objective.moves_left_weight * figures_[2].value;
    }

    void backward(const BatchView& batch) {
        const BoardSource tower = tower_before(blocks_.size());
        policy_output_.backward(policy_hidden_.rectified(), {&policy_gradient_},
                                [&](size_t sample, const float* board, const Lane& lane) {
                                    policy_hidden_.receive(sample, board, spare_, lane);
                                });
        policy_hidden_.backward(tower, {&spare_},
                                [&](size_t sample, const float* board, const Lane& /*lane*/) {
                                    tower_gradient_.write(sample, board);
                                });
        value_.backward(tower, adding_to(tower_gradient_));
        if (moves_left_) {
            moves_left_->backward(tower, adding_to(tower_gradient_));
        }
        for (size_t block = blocks_.size(); block-- > 0;) {
            blocks_[block].backward(tower_before(block), tower_gradient_, spare_);
        }
        team_.for_samples([&](size_t sample, const Lane& lane) {
            stem_.receive(sample, tower_gradient_[sample], tower_gradient_, lane);
        });
        stem_.backward(planes_of(batch), {&tower_gradient_}, {});
    }

    LearnerSettings settings_;
    Team team_;
    mutable FlatWeights weights_;
    Winograd winograd_;
    Workspace shop_;
    ConvolutionLayer stem_;
    std::deque<ResidualBlock> blocks_;
    ConvolutionLayer policy_hidden_;
    ConvolutionLayer policy_output_;
    DenseHead value_;
    std::optional<DenseHead> moves_left_;
    SampleRows policy_gradient_;
    SampleRows tower_gradient_;
    SampleRows spare_;
    std::vector<std::array<double, 5>> sample_figures_;
    std::vector<train::Figure> figures_ = learner_figures();
};

}  // namespace

std::unique_ptr<train::Learner> make_tuned_learner(const train::LearnerRequest& request,
                                                   const LearnerSettings& settings) {
    return std::make_unique<TunedLearner>(request, settings, layers_of(settings.shape));
}

}  // namespace plyline::leela
