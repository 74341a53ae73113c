#include "nnue/training_flags.h"

#include <fmt/format.h>

#include "core/text.h"

namespace plyline::nnue {
namespace {

std::vector<Flag> back_end_flags() {
    return {
        {"features", "NAME", "The net's feature set: with a final ^ it has factors, and without it none."},
        {"backend", "NAME", "tuned (the default), or reference: plain libtorch autograd."},
        {"accumulator", "TYPE", "Sum the first layer's rows in int16 (the default), or in float32."},
        {"use-fake-weight-quantization", "BOOL", "Round the weights in the forward pass as an export does."},
        {"use-fake-act-quantization", "BOOL", "Round the activations down as Stockfish does."},
        {"ft-weight-decay", "X",
         "The decay of the first layer's and the psqt weights (default --weight-decay)."},
        {"bucket-weight-decay", "X", "With a factoriser, that of the king buckets' own rows."},
        {"dense-weight-decay", "X", "That of the dense layers' weights."},
        {"factorized-weight-decay", "X", "That of the dense weights that all stacks share."},
    };
}

std::vector<Flag> loss_flags() {
    return {
        {"loss", "NAME", "power, cross-entropy or squared (default: the net's recipe)."},
        {"in-scaling", "X", "What the loss divides the net's score by (power: 340)."},
        {"out-scaling", "X", "What it divides the data's score by (power: 380)."},
        {"in-offset", "X",
         "The net's score at which the power loss expects a win half the time (default 270)."},
        {"out-offset", "X", "The same for the data's score (default 270)."},
        {"pow-exp", "X", "The power loss's exponent (default 2.5)."},
        {"qp-asymmetry", "X", "The power loss is 1 + X times as large where the net expects too much."},
        {"w1", "X", "Weigh a position by 1 + (2^X - 1) ((P - 1/2)^2 P (1 - P))^w2 (default 0)."},
        {"w2", "X", "The exponent in that weight (default 0.5)."},
        {"tb-remap-base", "X",
         "A mate in n plies counts as the score X + scale decay^n; 0 leaves it as it is."},
        {"tb-remap-scale", "X", "That scale (default 4000)."},
        {"tb-remap-decay", "X", "That decay (default 0.85)."},
    };
}

std::vector<Flag> lambda_flags() {
    return {
        {"lambda",
         "X",
         "The target is X times the score's expectation plus 1 - X times the game's result.",
         {},
         "wdl"},
        {"start-lambda", "X", "Lambda at the run's first step (default --lambda).", {}, "start-wdl"},
        {"end-lambda", "X", "Lambda at its end, and for validation (default --lambda).", {}, "end-wdl"},
        {"wdl", "W", "The same as --lambda 1-W: bullet's weight of the game's result.", {}, "lambda"},
        {"start-wdl", "W", "The same as --start-lambda 1-W.", {}, "start-lambda"},
        {"end-wdl", "W", "The same as --end-lambda 1-W.", {}, "end-lambda"},
        {"lambda-schedule-steps", "N", "Reach --end-lambda after N steps (default -1: at the run's total)."},
        {"lambda-cycle-delta", "X", "Add a bump of this height to lambda over those N steps (default 0)."},
        {"lambda-cycle-warmup-pct", "X", "The share of them in which the bump rises (default 0.3)."},
        {"lambda-cycle-jitter", "", "Let lambda's jitter rise and fall with the bump."},
        {"jitter-lambda-sample", "X", "The deviation of lambda from sample to sample (default 0)."},
        {"jitter-lambda-batch", "X", "The deviation of lambda from step to step (default 0)."},
        {"jitter-decay-lambda-batch", "X", "The correlation of a step's jitter with the next (default 0)."},
    };
}

// Lambda at the run's end. The flags that the user gave beat the recipe's --lambda.
double final_lambda(const Options& options) {
    for (const std::string prefix : {"end-", ""}) {
        if (const std::optional<double> wdl = options.real(prefix + "wdl");
            wdl && !options.given(prefix + "lambda")) {
            return 1 - *wdl;
        }
        if (const std::optional<double> lambda = options.real(prefix + "lambda")) {
            return *lambda;
        }
    }
    return 1;
}

}  // namespace

std::vector<Flag> nnue_training_flags() {
    std::vector<Flag> flags;
    for (const std::vector<Flag>& group : {back_end_flags(), loss_flags(), lambda_flags()}) {
        flags.insert(flags.end(), group.begin(), group.end());
    }
    return flags;
}

std::string describe_validation_loss(const Options& options) {
    std::string text =
        fmt::format("{} {:.9g}", to_lower(options.text("loss").value_or("")), final_lambda(options));
    for (const Flag& flag : loss_flags()) {
        if (flag.name != "loss" && options.text(flag.name)) {
            text += fmt::format(" {}={}", flag.name, *options.real(flag.name));
        }
    }
    for (const char* name : {"use-fake-weight-quantization", "use-fake-act-quantization"}) {
        if (options.is_on(name)) {
            text += fmt::format(" {}", name);
        }
    }
    return text;
}

}  // namespace plyline::nnue
