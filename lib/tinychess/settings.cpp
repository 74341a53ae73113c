#include "tinychess/settings.h"

#include "train/back_end.h"

namespace plyline::tinychess {
namespace {

constexpr uint64_t kMostGamePlies = 10'000;
constexpr uint64_t kMostRandomPlies = 200;
constexpr uint64_t kLargestReplay = uint64_t{1} << 24;  // About 3 GiB.
constexpr double kLargestCoefficient = 1e6;

float coefficient(const Options& options, const std::string& name, double least = 0,
                  double most = kLargestCoefficient) {
    return static_cast<float>(options.real(name, least, most).value());
}

}  // namespace

std::vector<Flag> training_flags() {
    std::vector<Flag> flags = train::back_end_flags();
    const std::vector<Flag> own = {
        {"max-plies", "N",
         "tinychess: cut a game after N plies of the net's, and adjudicate it by material."},
        {"random-plies", "N",
         "tinychess: open each game with up to N random plies, which are not trained on."},
        {"adjudication-weight", "X",
         "tinychess: a game that is cut scores X tanh(lead in pawns / 8); mate is 1."},
        {"material-reward", "X",
         "tinychess: the reward for each pawn's worth that a move takes or promotes to."},
        {"discount", "X", "tinychess: what a reward is worth one ply earlier."},
        {"gae-lambda", "X", "tinychess: 1 takes returns from the game's end, and 0 from the next value."},
        {"replay-size", "N", "tinychess: samples that must be waiting before a batch is drawn from them."},
        {"max-reuse", "N", "tinychess: train on each sample N times."},
        {"max-lag", "N", "tinychess: drop samples that were played more than N steps ago."},
        {"ppo-clip", "X", "tinychess: how far a move's probability ratio may gain from leaving 1."},
        {"norm-adv", "BOOL", "tinychess: standardise each batch's advantages."},
        {"c-value", "X", "tinychess: the weight of the value's squared error."},
        {"c-entropy", "X", "tinychess: the weight of the bonus for the policy's entropy."},
        {"c-compute", "X", "tinychess: the cost of each step that the net takes before it halts."},
        {"terminal-weight", "X", "tinychess: a sample counts 1 + X exp(-plies to the end / tau)."},
        {"terminal-tau", "X", "tinychess: that tau, in plies."},
    };
    flags.insert(flags.end(), own.begin(), own.end());
    return flags;
}

Settings parse_settings(const Options& options) {
    return {.play = {.max_plies = options.count("max-plies", 1, kMostGamePlies).value(),
                     .random_plies = options.count("random-plies", 0, kMostRandomPlies).value(),
                     .adjudication_weight = coefficient(options, "adjudication-weight", 0, 1),
                     .material_reward = coefficient(options, "material-reward", 0, 1),
                     .discount = coefficient(options, "discount", 0, 1),
                     .gae_lambda = coefficient(options, "gae-lambda", 0, 1)},
            .replay = {.size = options.count("replay-size", 1, kLargestReplay).value(),
                       .max_reuse = options.count("max-reuse", 1).value(),
                       .max_lag = options.count("max-lag").value()},
            .loss = {.clip = coefficient(options, "ppo-clip"),
                     .normalises_advantages = options.is_on("norm-adv"),
                     .value_cost = coefficient(options, "c-value"),
                     .entropy_bonus = coefficient(options, "c-entropy"),
                     .compute_cost = coefficient(options, "c-compute"),
                     .terminal_weight = coefficient(options, "terminal-weight"),
                     .terminal_tau = coefficient(options, "terminal-tau", 1e-3)}};
}

}  // namespace plyline::tinychess
