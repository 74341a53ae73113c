#include "leela/torch/losses.h"

#include <algorithm>

#include <ATen/ops/huber_loss.h>
#include <ATen/ops/stack.h>

#include "core/error.h"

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
                          HostArray(batch.best, at::kFloat), HostArray(batch.plies_left, at::kFloat),
                          HostArray(batch.short_term, at::kFloat));
        for (Tensor& tensor : sent) {
            tensor = tensor.view({std::ssize(batch), tensor.numel() / std::ssize(batch)});
        }
        std::tie(ranks, rule50, known, moves, probabilities, result, best, plies_left, short_term) =
            std::tuple_cat(sent);
    }

    // -1 for an illegal move.
    Tensor policy_targets() const {
        const Tensor unlisted = known.bitwise_and(kKnowsLegalMoves).ne(0).to(at::kFloat).neg();
        return unlisted.repeat({1, kPolicySize + 1})
            .scatter_(1, moves.to(at::kLong), probabilities)
            .narrow(1, 0, kPolicySize);
    }

    Tensor ranks;
    Tensor rule50;
    Tensor known;
    Tensor moves;
    Tensor probabilities;
    Tensor result;
    Tensor best;
    Tensor plies_left;
    Tensor short_term;
};

// From [sample][q, d].
Tensor wdl_targets(const Tensor& values) {
    const Tensor lead = values.select(1, 0);
    const Tensor draw = values.select(1, 1);
    const Tensor decisive = draw.neg().add(1);
    return at::stack({decisive.add(lead).div(2), draw, decisive.sub(lead).div(2)}, 1);
}

// Of the names of a value head's losses.
std::string prefix_of(const std::string& head) {
    return head == value_head_names.front() ? "" : head + "_";
}

// Fills in those of losses_of(), by their names.
class HeadLosses {
public:
    HeadLosses(const Model& model, const LearnerSettings& settings, const DeviceBatch& batch,
               Model::Pass pass)
        : model_(model),
          shape_(settings.shape),
          objective_(settings.objective),
          batch_(batch),
          pass_(pass),
          body_(model.body(input_planes(batch.ranks, batch.rule50), pass)),
          measured_{losses_of(shape_, objective_)} {}

    Measured measure() {
        const std::vector<std::pair<std::string, Tensor>> policies = policy_logits();
        for (size_t head = 0; head < shape_.value_heads.size(); ++head) {
            measure_value(head);
        }
        measure_moves_left();
        for (const auto& [name, logits] : policies) {
            measure_policy(name, logits);
        }
        return measured_;
    }

private:
    // Null if that loss is not wanted.
    Tensor* place_of(const std::string& name) {
        const auto found = std::ranges::find(measured_.losses, name + "_loss", &WeightedLoss::name);
        return found == measured_.losses.end() ? nullptr : &found->mean;
    }

    std::vector<std::pair<std::string, Tensor>> policy_logits() {
        std::vector<size_t> heads = {0};
        std::vector<std::pair<std::string, Tensor>> named = {{"policy", {}}};
        for (size_t head = 1; shape_.attention_policy && head < shape_.attention_policy->heads.size();
             ++head) {
            if (std::string name = shape_.attention_policy->heads[head].name + "_policy"; place_of(name)) {
                heads.push_back(head);
                named.emplace_back(std::move(name), Tensor());
            }
        }
        const std::vector<Tensor> logits = model_.policies(body_, heads, pass_);
        const Tensor marked = batch_.policy_targets();
        shares_ = marked.clamp_min(0);
        for (size_t index = 0; index < heads.size(); ++index) {
            named[index].second = logits[index].masked_fill(marked.lt(0), kIllegalLogit);
        }
        return named;
    }

    void measure_policy(const std::string& name, const Tensor& logits) {
        Tensor targets = shares_;
        if (name == "soft_policy") {
            targets = shares_.pow(1 / objective_.soft_policy_temperature);
            targets = targets.div(targets.sum(1, true).clamp_min(std::numeric_limits<float>::min()));
        } else if (name == "optimistic_policy") {
            targets = shares_.mul(optimism_.unsqueeze(1));
        } else {
            measured_.policy_accuracy = accuracy(logits, shares_);
        }
        *place_of(name) = mean_cross_entropy(logits, targets);
    }

    void measure_value(size_t index) {
        const std::string& head = shape_.value_heads[index].name;
        if (head.starts_with(kNamedHead)) {
            return;
        }
        Tensor values = head == "st" ? batch_.short_term : batch_.best;
        if (head != "st" && head != "q") {
            values = batch_.result.lerp(batch_.best, objective_.q_ratio);
        }
        const Tensor targets = wdl_targets(values);
        const Tensor target_q = values.select(1, 0);
        const Model::Value answer = model_.value(body_, index, pass_);
        if (index == 0) {
            measured_.value_accuracy = accuracy(answer.logits, targets);
        }
        if (Tensor* loss = place_of(prefix_of(head) + "value")) {
            *loss = mean_cross_entropy(answer.logits, targets);
        }
        if (Tensor* loss = place_of(prefix_of(head) + "categorical")) {
            const int64_t bins = answer.bins.size(1);
            const Tensor bin =
                target_q.add(1).mul(static_cast<double>(bins) / 2).floor().clamp(0, bins - 1).to(at::kLong);
            *loss = answer.bins.log_softmax(1).gather(1, bin.unsqueeze(1)).mean().neg();
        }
        if (!answer.error.defined()) {
            return;
        }
        const Tensor chances = answer.logits.detach().softmax(1);
        const Tensor surprise = target_q.sub(chances.select(1, 0).sub(chances.select(1, 2)));
        if (Tensor* loss = place_of(prefix_of(head) + "value_error")) {
            *loss = answer.error.sub(surprise.square()).square().mean();
        }
        if (head == "st") {
            // Near 1 where the game went better than the net thought by more than two of its deviations.
            optimism_ = surprise.div(answer.error.detach().sqrt().add(1e-5)).sub(2).mul(3).sigmoid();
        }
    }

    void measure_moves_left() {
        Tensor& loss = *place_of("moves_left");
        if (!shape_.has_moves_left()) {
            loss = shares_.new_zeros({});
            return;
        }
        const Tensor each =
            at::huber_loss(model_.moves_left(body_, pass_).div(kPliesPerLossUnit),
                           batch_.plies_left.div(kPliesPerLossUnit), at::Reduction::None, kHuberDelta);
        loss = each.mul(batch_.known.bitwise_and(kKnowsPliesLeft).ne(0)).mean();
    }

    const Model& model_;
    const Shape& shape_;
    const Objective& objective_;
    const DeviceBatch& batch_;
    Model::Pass pass_;
    Tensor body_;
    Measured measured_;
    Tensor shares_;
    Tensor optimism_;
};

}  // namespace

std::vector<WeightedLoss> losses_of(const Shape& shape, const Objective& objective) {
    std::vector<WeightedLoss> losses = {{"policy_loss", objective.policy_weight},
                                        {"value_loss", objective.value_weight},
                                        {"moves_left_loss", objective.moves_left_weight}};
    const auto add = [&](bool is_there, const std::string& name, double weight) {
        if (is_there && weight > 0) {
            losses.push_back({name + "_loss", weight});
        }
        return is_there && weight > 0;
    };
    bool can_be_optimistic = false;
    for (const auto& [name, has_error, bins] : shape.value_heads) {
        const bool is_trained = !name.starts_with(kNamedHead);
        add(name == "q" || name == "st", name + "_value",
            name == "q" ? objective.q_weight : objective.short_term_weight);
        add(is_trained && has_error, prefix_of(name) + "value_error", objective.value_error_weight);
        add(is_trained && bins > 0, prefix_of(name) + "categorical", objective.categorical_weight);
        can_be_optimistic = can_be_optimistic || (name == "st" && has_error);
    }
    const AttentionPolicyShape policy = shape.attention_policy.value_or(AttentionPolicyShape());
    for (const PolicyHeadShape& head : policy.heads) {
        add(head.name == "soft", "soft_policy", objective.soft_policy_weight);
        if (add(head.name == "optimistic", "optimistic_policy", objective.optimistic_policy_weight) &&
            !can_be_optimistic) {
            throw UsageError(
                "the policy head optimistic learns from the value head st and its error, which this net "
                "lacks; "
                "add value-heads=winner/st to --net, or give --optimistic-policy-loss-weight 0");
        }
    }
    return losses;
}

Measured measure(const Model& model, const LearnerSettings& settings, const BatchView& batch,
                 const train::Uploader& uploader, Model::Pass pass) {
    const DeviceBatch sent(batch, uploader);
    return HeadLosses(model, settings, sent, pass).measure();
}

}  // namespace plyline::leela
