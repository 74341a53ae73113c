#include "leela/catalogue.h"

#include <algorithm>

#include "leela/batch.h"
#include "leela/objective.h"
#include "leela/shape.h"

namespace plyline::leela {
namespace {

std::vector<std::pair<std::string, std::string>> transformer_recipe(const Shape& shape) {
    // Where another head learns the search's value, the first learns the result alone.
    const bool has_q_head =
        std::ranges::find(shape.value_heads, "q", &ValueHeadShape::name) != shape.value_heads.end();
    return {{"optimizer", "nadamw"},
            {"beta2", "0.98"},
            {"epsilon", "1e-7"},
            {"weight-decay", "1e-4"},
            {"lr", "1e-3"},
            {"warmup-steps", "100"},
            {"schedule", "constant"},
            {"clip-norm", "10"},
            {"batch-size", "256"},
            {"validation-size", "8192"},
            {"value-loss-weight", "1"},
            {"moves-left-loss-weight", "1"},
            {"q-ratio", has_q_head ? "0" : "0.2"}};
}

class LeelaCatalogue final : public train::NetCatalogue {
public:
    std::vector<std::string> names() const override { return {std::string(kNetName)}; }

    std::string resolve(const std::string& typed, const Options& /*options*/) const override {
        return parse_shape(typed).name();
    }

    stream::Encoding encoding(const std::string& net) const override {
        return batch_encoding(parse_shape(net).has_short_term_head());
    }

    // minimal_lczero's for a ResNet, and lczero-training's for a transformer.
    std::vector<std::pair<std::string, std::string>> recipe(const std::string& net) const override {
        if (const Shape shape = parse_shape(net); shape.transformer) {
            return transformer_recipe(shape);
        }
        return {{"optimizer", "adam"},      {"epsilon", "1e-8"},  {"lr", "1e-3"},
                {"schedule", "constant"},   {"clip-norm", "5.6"}, {"batch-size", "1024"},
                {"validation-size", "8192"}};
    }

    // The value head starts to overfit within a few passes, since a game's records share one result.
    train::DataFit fit(const std::string& /*net*/, double positions) const override {
        constexpr double kPasses = 4;
        constexpr double kLeastSamples = 50'000;
        return {.samples = std::max(kLeastSamples, kPasses * positions)};
    }

    std::vector<Flag> training_flags() const override { return learner_flags(); }

    std::string validation_measure(const Options& options) const override {
        return objective_text(parse_objective(options));
    }
};

}  // namespace

const train::NetCatalogue& catalogue() {
    static const LeelaCatalogue instance;
    return instance;
}

}  // namespace plyline::leela
