#include "leela/objective.h"

#include <cmath>

#include "core/error.h"
#include "train/back_end.h"

namespace plyline::leela {
namespace {

struct HeadFlag {
    const char* name;
    double Objective::* setting;
    const char* meaning;
    double least = 0;
};

constexpr std::array<HeadFlag, 7> kHeadFlags = {{
    {"soft-policy-loss-weight", &Objective::soft_policy_weight, "the weight of the policy head soft"},
    {"soft-policy-temperature", &Objective::soft_policy_temperature, "the root of the visits that it learns",
     0.1},
    {"optimistic-policy-loss-weight", &Objective::optimistic_policy_weight,
     "the weight of the head optimistic"},
    {"q-loss-weight", &Objective::q_weight, "that of the value head q"},
    {"st-loss-weight", &Objective::short_term_weight, "that of the short-term value head st"},
    {"value-error-loss-weight", &Objective::value_error_weight, "that of each value head's predicted error"},
    {"categorical-value-loss-weight", &Objective::categorical_weight, "that of each categorical value"},
}};

bool has_sound_moves(const BatchView& batch, size_t sample) {
    const size_t count = batch.move_counts[sample];
    const auto moves = batch.moves.subspan(sample * kMostMoves, kMostMoves);
    const auto shares = batch.probabilities.subspan(sample * kMostMoves, kMostMoves);
    bool is_sound = count <= kMostMoves;
    for (size_t slot = 0; slot < kMostMoves; ++slot) {
        const bool is_in_order = slot == 0 || moves[slot - 1] < moves[slot];
        is_sound &= slot < count ? moves[slot] < kPolicySize && is_in_order : moves[slot] == kNoMove;
        is_sound &= shares[slot] >= 0 && std::isfinite(shares[slot]);
    }
    return is_sound;
}

}  // namespace

std::vector<Flag> learner_flags() {
    std::vector<Flag> flags = train::back_end_flags();
    const std::vector<Flag> own = {
        {"policy-loss-weight", "X", "leela: the policy's weight in the loss (default 1)."},
        {"value-loss-weight", "X", "leela: the value's (default 1.6; 1 for a transformer)."},
        {"moves-left-loss-weight", "X", "leela: that of the moves left (default 0.5; 1 for a transformer)."},
        {"q-ratio", "X", "leela: the search's share of the value target, beside the result (default 0.2)."},
        {"mixed-precision", "", "leela: make --precision auto mean bfloat16 on the CPU too."},
        {"recompute", "", "leela: save memory by computing each layer's activations again for the gradient."},
    };
    flags.insert(flags.end(), own.begin(), own.end());
    for (const HeadFlag& flag : kHeadFlags) {
        flags.push_back({flag.name, "X",
                         fmt::format("leela: {} (default {}).", flag.meaning, Objective().*flag.setting)});
    }
    return flags;
}

Objective parse_objective(const Options& options) {
    const Objective usual;
    Objective objective = {
        .policy_weight = options.real("policy-loss-weight", 0).value_or(usual.policy_weight),
        .value_weight = options.real("value-loss-weight", 0).value_or(usual.value_weight),
        .moves_left_weight = options.real("moves-left-loss-weight", 0).value_or(usual.moves_left_weight),
        .q_ratio = options.real("q-ratio", 0, 1).value_or(usual.q_ratio)};
    for (const HeadFlag& flag : kHeadFlags) {
        objective.*flag.setting = options.real(flag.name, flag.least).value_or(usual.*flag.setting);
    }
    return objective;
}

std::string objective_text(const Objective& objective) {
    std::string text = fmt::format("{} {} {} {}", objective.policy_weight, objective.value_weight,
                                   objective.moves_left_weight, objective.q_ratio);
    for (const HeadFlag& flag : kHeadFlags) {
        if (objective.*flag.setting != Objective().*flag.setting) {
            text += fmt::format(" {}={}", flag.name, objective.*flag.setting);
        }
    }
    return text;
}

std::vector<train::Figure> learner_figures() {
    return {{.name = "policy_loss"},
            {.name = "value_loss"},
            {.name = "moves_left_loss"},
            {.name = "policy_accuracy", .is_headline = true},
            {.name = "value_accuracy", .is_headline = true}};
}

BatchView checked_batch(const stream::Batch& batch, const Shape& shape) {
    const BatchView view(batch.payload, batch.samples, shape.has_short_term_head());
    for (size_t sample = 0; sample < view.size(); ++sample) {
        if (view.input_formats[sample] != shape.input_format) {
            throw Error(
                "the data has input format {0} and the net {1}; a net for it has input-format={0} in --net",
                view.input_formats[sample], shape.input_format);
        }
        if (!has_sound_moves(view, sample)) {
            throw Error("sample {} of the batch has an impossible policy", sample + 1);
        }
        const float sum = view.rule50[sample] + view.plies_left[sample] + view.result[2 * sample] +
                          view.result[2 * sample + 1] + view.best[2 * sample] + view.best[2 * sample + 1];
        const float later =
            view.short_term.empty() ? 0 : view.short_term[2 * sample] + view.short_term[2 * sample + 1];
        if (!std::isfinite(sum + later)) {
            throw Error("sample {} of the batch has a value that is not finite", sample + 1);
        }
    }
    return view;
}

}  // namespace plyline::leela
