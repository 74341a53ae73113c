#include "tinychess/learner.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "chess/move_generation.h"
#include "core/random.h"
#include "support/test_files.h"
#include "tinychess/net.h"
#include "tinychess/played_batch.h"
#include "train/learning.h"

namespace plyline::tinychess {
namespace {

using Numbers = std::vector<double>;
using PlainWeights = std::map<std::string, Numbers>;

// The net and the loss once more, from their description, one sample at a time and in double precision.
Numbers plain_product(const Numbers& input, const Numbers& matrix) {
    Numbers output(matrix.size() / input.size());
    const double* weight = matrix.data();
    for (const double factor : input) {
        for (double& sum : output) {
            sum += factor * *weight++;
        }
    }
    return output;
}

void plain_add(Numbers& sums, const Numbers& table, size_t row = 0, double factor = 1) {
    for (size_t unit = 0; unit < sums.size(); ++unit) {
        sums[unit] += factor * table[row * sums.size() + unit];
    }
}

Numbers plain_relu(Numbers values) {
    std::ranges::replace_if(values, [](double value) { return value < 0; }, 0.0);
    return values;
}

// With the recipe's coefficients, raw advantages and a compute cost of 0.1.
double plain_loss(const PlainWeights& weights, const Experience& sample) {
    Numbers hidden(kStateWidth);
    std::vector<uint16_t> rows;
    add_board_features(sample.position, rows);
    for (const uint16_t row : rows) {
        plain_add(hidden, weights.at("board.weight"), row);
    }
    Numbers state(kStateWidth);
    double steps = 0;
    for (double step = 1, left = 1; left > 0; ++step) {
        Numbers inner = plain_product(hidden, weights.at("up.weight"));
        plain_add(inner, weights.at("up.bias"));
        plain_add(hidden, plain_product(plain_relu(inner), weights.at("down.weight")));
        const double urge = plain_product(hidden, weights.at("halt.weight"))[0] + weights.at("halt.bias")[0];
        const double halting = left / (1 + std::exp(-urge));
        const double share = step == 4 || left - halting < 0.05 ? left : halting;
        plain_add(state, hidden, 0, share);
        steps += share * step;
        left -= share;
    }
    const chess::MoveList moves = legal_moves(sample.position);
    std::vector<MoveFeatures> features;
    add_move_features(sample.position, sample.previous, moves, features);
    const Numbers context = plain_product(state, weights.at("context.weight"));
    Numbers chances;
    for (const MoveFeatures& move : features) {
        Numbers units = context;
        for (const uint16_t row : move) {
            plain_add(units, weights.at("move.weight"), row);
        }
        chances.push_back(std::exp(plain_product(plain_relu(units), weights.at("policy.weight"))[0]));
    }
    const double total = std::reduce(chances.begin(), chances.end());
    double entropy = 0;
    for (double& chance : chances) {
        chance /= total;
        entropy -= chance * std::log(chance);
    }
    const double ratio =
        chances[std::ranges::find(moves, sample.move) - moves.begin()] / std::exp(sample.log_probability);
    const double advantage = sample.target - sample.value;
    const double value = plain_product(state, weights.at("value.weight"))[0] + weights.at("value.bias")[0];
    return -std::min(ratio * advantage, std::clamp(ratio, 0.8, 1.2) * advantage) +
           std::pow(value - sample.target, 2) - 0.03 * entropy + 0.1 * steps;
}

double plain_loss(const PlainWeights& weights, const std::vector<Experience>& samples) {
    double sum = 0;
    for (const Experience& sample : samples) {
        sum += plain_loss(weights, sample);
    }
    return sum / static_cast<double>(samples.size());
}

class PpoLearning : public testing::Test {
protected:
    static constexpr size_t kSamples = 150;

    static std::unique_ptr<train::Learner> learner_with(const FlagValues& flags, size_t threads = 1,
                                                        const std::string& net = "tinychess") {
        const Options options = options_with(flags);
        auto learner = make_tuned_learner({.net = net,
                                           .optimiser = train::parse_optimiser_settings(options),
                                           .threads = threads,
                                           .batch_size = kSamples},
                                          parse_settings(options));
        learner->initialise(1);
        learner->restart_optimiser();
        return learner;
    }

    static std::vector<float> values_of(const train::Learner& learner, const std::string& name) {
        std::vector<float> values(Parameters()[part_named(name)].size());
        learner.read_tensor(name, values);
        return values;
    }

    static double figure(const train::Learner& learner, const std::string& name) {
        return std::ranges::find(learner.figures(), name, &train::Figure::name)->value;
    }

    std::unique_ptr<train::Learner> trained(const FlagValues& flags, uint64_t steps = 10) const {
        std::unique_ptr<train::Learner> learner = learner_with(flags);
        for (uint64_t step = 1; step <= steps; ++step) {
            train_on(*learner, batch.view(), {step, 3e-3});
        }
        return learner;
    }

    PlayedBatch batch{
        *actor_with(initial_parameters(1), {"tinychess", kSamples, 1, 4}, {{"max-plies", "50"}}), kSamples};
};

TEST_F(PpoLearning, HasTheLossOfAPlainNetAndTheGradientOfItsDifferences) {
    const auto learner = learner_with({{"norm-adv", "false"}, {"c-compute", "0.1"}}, 2);
    // Far enough from the actor's weights for the clip to bind, and for positions to halt at different steps.
    Random random(1);
    PlainWeights weights;
    for (const train::TensorInfo& tensor : parameter_tensors()) {
        std::vector<float> values = values_of(*learner, tensor.name);
        for (float& value : values) {
            value += static_cast<float>((tensor.name == "halt.weight" ? 1 : 0.05) * random.normal());
        }
        learner->write_tensor(tensor.name, values);
        weights[tensor.name].assign(values.begin(), values.end());
    }
    const double loss = plain_loss(weights, batch.samples);
    EXPECT_NEAR(learner->gradient(batch.view(), {}), loss, 1e-5);
    EXPECT_GT(figure(*learner, "clipped_share"), 0);

    for (const train::TensorInfo& tensor : parameter_tensors()) {
        constexpr double kNudge = 1e-9;
        std::vector<float> gradient(tensor.size());
        learner->read_gradient(tensor.name, gradient);
        PlainWeights nudged = weights;
        double expected = 0;
        double norm = 0;
        for (size_t index = 0; index < gradient.size(); ++index) {
            const double direction = random.normal();
            nudged[tensor.name][index] += kNudge * direction;
            expected += gradient[index] * direction;
            norm += gradient[index] * gradient[index];
        }
        ASSERT_GT(norm, 0) << tensor.name;
        const double found = (plain_loss(nudged, batch.samples) - loss) / kNudge;
        EXPECT_NEAR(found, expected, 1e-3 * std::sqrt(norm)) << tensor.name;
    }
}

TEST_F(PpoLearning, FindsEveryRatioAtOneForTheWeightsThatPlayed) {
    const auto learner = learner_with({{"ppo-clip", "1e-5"}});
    learner->validate(batch.view());
    EXPECT_EQ(figure(*learner, "clipped_share"), 0);
    EXPECT_NEAR(figure(*learner, "policy_loss"), 0, 1e-6);
}

TEST_F(PpoLearning, EndsWithOtherWeightsForEachOptionOfTheLoss) {
    const FlagValues base = {{"terminal-weight", "1"}};
    const std::vector<float> usual = values_of(*trained(base), "up.weight");
    EXPECT_EQ(values_of(*trained(base), "up.weight"), usual);
    const FlagValues changes = {{"ppo-clip", "0.05"},  {"norm-adv", "false"}, {"c-value", "0.5"},
                                {"c-entropy", "0.1"},  {"c-compute", "0.1"},  {"terminal-weight", "3"},
                                {"terminal-tau", "2"}, {"clip-norm", "0.01"}};
    for (const auto& [name, value] : changes) {
        FlagValues flags = base;
        flags[name] = value;
        EXPECT_NE(values_of(*trained(flags), "up.weight"), usual) << name;
    }
}

TEST_F(PpoLearning, LearnsToHaltAndSaveStepsWhenTheyCost) {
    const auto mean_steps = [&](const std::string& cost) {
        const auto learner = trained({{"c-compute", cost}}, 20);
        Net net = {.steps = 4};
        for (const train::TensorInfo& tensor : parameter_tensors()) {
            learner->read_tensor(tensor.name, net.weights[part_named(tensor.name)]);
        }
        net.pack();
        Pass pass(net);
        for (const Experience& sample : std::span(batch.samples).first(50)) {
            pass.add(sample.position, sample.previous, legal_moves(sample.position));
        }
        double steps = 0;
        for (const Outputs& outputs : pass.forward()) {
            steps += outputs.steps;
        }
        return steps / 50;
    };
    EXPECT_GT(mean_steps("0"), 1.5);
    EXPECT_EQ(mean_steps("1"), 1);
}

TEST_F(PpoLearning, RunsTheBlockAsOftenAsTheNetsNameAllows) {
    // A new net halts with chance 1 / (1 + e) at each step.
    for (const auto& [net, steps] :
         {std::pair("tinychess:steps=1", 1.0), {"tinychess:steps=2", 2 - 1 / (1 + std::numbers::e)}}) {
        const auto learner = learner_with({}, 1, net);
        learner->validate(batch.view());
        EXPECT_NEAR(figure(*learner, "halt_step"), steps, 1e-6);
    }
    EXPECT_TRUE(fails_with([] { parse_steps("tinychess:steps=0"); }, "between 1 and 32"));
    EXPECT_TRUE(fails_with([] { parse_steps("tinychess:width=9"); }, "unknown shape option 'width'"));
}

TEST_F(PpoLearning, ClipsTheGradientToItsNorm) {
    const auto learner = trained({{"optimizer", "sgd"}, {"beta1", "0"}, {"clip-norm", "0.05"}}, 1);
    const Parameters start = initial_parameters(1);
    double squares = 0;
    for (const train::TensorInfo& tensor : parameter_tensors()) {
        const std::vector<float> values = values_of(*learner, tensor.name);
        for (size_t index = 0; index < values.size(); ++index) {
            squares += std::pow(values[index] - start[part_named(tensor.name)][index], 2);
        }
    }
    EXPECT_NEAR(std::sqrt(squares), 3e-3 * 0.05, 2e-6);
}

}  // namespace
}  // namespace plyline::tinychess
