// Holds the attention nets' training to attention_model.py, by the file that make_attention_oracle.py wrote.
#include <algorithm>
#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "leela/parameters.h"
#include "leela/torch/reference_learner.h"
#include "support/test_files.h"
#include "train/flag_words.h"

namespace plyline::leela {
namespace {

// The columns of a tensor's row in that file.
enum OracleColumn : size_t { kCentre, kSpread, kGradientLength, kFirstProduct };

const nlohmann::json& attention_oracle() {
    static const auto oracle = nlohmann::json::parse(file_contents(own_data("leela/attention-oracle.json")));
    return oracle;
}

// As in make_attention_oracle.py.
std::vector<double> noise(std::string_view name, size_t count) {
    uint64_t state = 0;
    for (const char letter : name) {
        state = state * 131 + static_cast<uint8_t>(letter);
    }
    std::vector<double> values(count);
    for (double& value : values) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        value = static_cast<double>(state >> 48) / 32768 - 1;
    }
    return values;
}

void fill_from_oracle(const WritableBatch& batch) {
    const nlohmann::json& stored = attention_oracle().at("batch");
    const std::vector<double> squares = noise("planes", batch.size() * kInputValues);
    for (size_t bit = 0; bit < squares.size(); ++bit) {
        const bool is_set = squares[bit] > 0.75 || bit / 64 % kInputPlanes == kRule50Plane;
        batch.planes[bit / 64] |= uint64_t{is_set ? 1U : 0U} << (bit % 64);
    }
    std::ranges::fill(batch.moves, kNoMove);
    std::ranges::fill(batch.input_formats, 1);
    for (size_t sample = 0; sample < batch.size(); ++sample) {
        const auto copy = [&](const char* name, auto all, size_t stride) {
            const nlohmann::json& items = stored.at(name).at(sample);
            std::copy(items.begin(), items.end(), all.subspan(sample * stride).begin());
        };
        batch.move_counts[sample] = static_cast<uint8_t>(stored.at("moves").at(sample).size());
        copy("known", batch.known, 1);
        copy("rule50", batch.rule50, 1);
        copy("moves", batch.moves, kMostMoves);
        copy("shares", batch.probabilities, kMostMoves);
        copy("result", batch.result, 2);
        copy("best", batch.best, 2);
        copy("plies_left", batch.plies_left, 1);
        if (!batch.short_term.empty()) {
            copy("short_term", batch.short_term, 2);
        }
    }
}

class LeelaAttention : public testing::TestWithParam<const char*> {
protected:
    LeelaAttention()
        : payload_(stream::payload_bytes(batch_encoding(shape_.has_short_term_head()), samples_)) {
        fill_from_oracle(WritableBatch(payload_, samples_, shape_.has_short_term_head()));
    }

    const nlohmann::json& oracle() const { return oracle_; }
    const Shape& shape() const { return shape_; }
    stream::Batch batch() const { return {.samples = samples_, .payload = payload_}; }

    std::unique_ptr<train::Learner> learner_with_oracle_weights(bool recomputes) const {
        const Objective objective = parse_objective(options_from(oracle_.at("flags").get<std::string>()));
        std::unique_ptr<train::Learner> learner =
            make_reference_learner({.optimiser = optimiser_of("optimizer=sgd")},
                                   {.shape = shape_, .objective = objective, .recomputes = recomputes});
        learner->initialise(1);
        for (const train::TensorInfo& tensor : trained_tensors()) {
            const std::vector<double> row = oracle_.at("tensors").at(tensor.name);
            std::vector<float> values(tensor.size());
            std::ranges::transform(noise(tensor.name, values.size()), values.begin(), [&](double value) {
                return static_cast<float>(row[kCentre] + row[kSpread] * value);
            });
            learner->write_tensor(tensor.name, values);
        }
        learner->restart_optimiser();
        return learner;
    }

    std::vector<train::TensorInfo> trained_tensors() const {
        std::vector<train::TensorInfo> tensors;
        for (const Parameter& parameter : parameters_of(shape_)) {
            if (parameter.is_trained()) {
                tensors.push_back(parameter.tensor);
            }
        }
        return tensors;
    }

    void expect_oracle_gradient(const train::Learner& learner) const {
        ASSERT_EQ(trained_tensors().size(), oracle_.at("tensors").size());
        for (const train::TensorInfo& tensor : trained_tensors()) {
            const std::vector<double> row = oracle_.at("tensors").at(tensor.name);
            std::vector<float> gradient(tensor.size());
            learner.read_gradient(tensor.name, gradient);
            const auto product_with = [&](const auto* other) {
                return std::inner_product(gradient.begin(), gradient.end(), other, 0.0);
            };
            // A key's bias has no gradient but for rounding.
            const double tolerance = 1e-4 * row[kGradientLength] + 1e-6;
            EXPECT_NEAR(std::sqrt(product_with(gradient.data())), row[kGradientLength], tolerance)
                << tensor.name;
            const size_t products = row.size() - kFirstProduct;
            const std::vector<double> directions = noise("along " + tensor.name, products * gradient.size());
            for (size_t index = 0; index < products; ++index) {
                EXPECT_NEAR(product_with(&directions[index * gradient.size()]), row[kFirstProduct + index],
                            tolerance)
                    << tensor.name;
            }
        }
    }

private:
    const nlohmann::json& oracle_ = attention_oracle().at(GetParam());
    Shape shape_ = parse_shape(oracle_.at("net").get<std::string>());
    size_t samples_ = attention_oracle().at("batch").at("known").size();
    std::vector<std::byte> payload_;
};

TEST_P(LeelaAttention, LossesAndGradientAreThoseOfAnIndependentPyTorchModel) {
    const std::unique_ptr<train::Learner> learner = learner_with_oracle_weights(false);
    const std::vector<double> losses = oracle().at("losses");
    EXPECT_NEAR(learner->gradient(batch(), {}), losses.back(), 2e-6 * losses.back());
    for (size_t index = 0; index + 1 < losses.size(); ++index) {
        EXPECT_NEAR(learner->figures()[index].value, losses[index], 1e-5) << index;
    }
    expect_oracle_gradient(*learner);
}

// A batch norm must not count a batch twice in its running statistics.
TEST_P(LeelaAttention, RecomputingChangesNeitherTheGradientNorTheStatistics) {
    const std::unique_ptr<train::Learner> keeping = learner_with_oracle_weights(false);
    const std::unique_ptr<train::Learner> recomputing = learner_with_oracle_weights(true);
    const double loss = keeping->gradient(batch(), {});
    EXPECT_NEAR(recomputing->gradient(batch(), {}), loss, 2e-6 * loss);
    expect_oracle_gradient(*recomputing);
    for (const Parameter& parameter : parameters_of(shape())) {
        std::vector<float> expected(parameter.tensor.size());
        std::vector<float> actual(expected.size());
        keeping->read_tensor(parameter.tensor.name, expected);
        recomputing->read_tensor(parameter.tensor.name, actual);
        EXPECT_EQ(actual, expected) << parameter.tensor.name;
    }
}

INSTANTIATE_TEST_SUITE_P(Leela, LeelaAttention,
                         testing::Values("DenseWithEveryHead", "MapWithOtherWeights", "BareWithAPolicyLayer",
                                         "MishResNet"),
                         [](const auto& which) { return which.param; });

}  // namespace
}  // namespace plyline::leela
