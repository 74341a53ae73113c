#include "nnue/catalogue.h"

#include <fmt/format.h>

#include "core/text.h"
#include "nnue/shape.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue {
namespace {

using Recipe = std::vector<std::pair<std::string, std::string>>;

// nnue-pytorch as it was when it trained Stockfish 15.1's net.
Recipe stockfish_15_recipe() {
    return {{"optimizer", "ranger"}, {"epsilon", "1e-7"}, {"lr", "8.75e-4"},
            {"schedule", "step"},    {"gamma", "0.992"},  {"gamma-every", "1"},
            {"epochs", "800"},       {"lambda", "1"},     {"loss", "power"}};
}

// The last nnue-pytorch that trained HalfKP.
Recipe stockfish_12_recipe() {
    return {{"optimizer", "ranger"}, {"epsilon", "1e-7"}, {"lr", "1e-3"},
            {"schedule", "step"},    {"gamma", "0.3"},    {"gamma-every", "75"},
            {"epochs", "400"},       {"lambda", "1"},     {"loss", "cross-entropy"}};
}

// bullet's simple example.
Recipe bullet_recipe() {
    return {{"optimizer", "adamw"},   {"epsilon", "1e-8"},   {"bias-correction", "false"},
            {"weight-decay", "0.01"}, {"lr", "1e-3"},        {"schedule", "step"},
            {"gamma", "0.1"},         {"gamma-every", "18"}, {"epochs", "40"},
            {"lambda", "0.25"},       {"loss", "squared"}};
}

class NnueCatalogue final : public train::NetCatalogue {
public:
    std::vector<std::string> names() const override { return shape_names(); }

    std::string resolve(const std::string& typed, const Options& options) const override {
        const std::optional<std::string> features = options.text("features");
        return (features ? parse_shape(typed, *features) : parse_shape(typed)).name;
    }

    stream::Encoding encoding(const std::string& net) const override {
        return sparse_encoding(*parse_shape(net).features);
    }

    Recipe recipe(const std::string& net) const override {
        const Shape shape = parse_shape(net);
        if (shape.lineage == Lineage::bullet) {
            return bullet_recipe();
        }
        return shape.features->kind == FeatureKind::half_kp ? stockfish_12_recipe() : stockfish_15_recipe();
    }

    std::vector<Flag> training_flags() const override {
        return {
            {"features", "NAME",
             "The net's feature set: with a final ^ it has factors, and without it none."},
            {"backend", "NAME", "tuned (the default on the CPU), or reference: plain libtorch autograd."},
            {"loss", "NAME", "power (sf15.1), cross-entropy (sf12) or squared (chess768)."},
            {"lambda", "X",
             "The target is X times the score's expectation plus 1 - X times the game's result."},
            {"start-lambda", "X", "Lambda at the run's first step (default --lambda)."},
            {"end-lambda", "X", "Lambda at its end, and for validation (default --lambda)."},
        };
    }

    std::string validation_measure(const Options& options) const override {
        const std::optional<double> lambda =
            options.real(options.text("end-lambda") ? "end-lambda" : "lambda");
        return fmt::format("{} {}", to_lower(options.text("loss").value_or("")), lambda.value_or(1));
    }
};

}  // namespace

const train::NetCatalogue& catalogue() {
    static const NnueCatalogue instance;
    return instance;
}

}  // namespace plyline::nnue
