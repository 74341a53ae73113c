#include "nnue/catalogue.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/text.h"
#include "nnue/data_fit.h"
#include "nnue/description/difference.h"
#include "nnue/description/statements.h"
#include "nnue/model/lambda.h"
#include "nnue/model/loss.h"
#include "nnue/sparse_batch.h"

namespace plyline::nnue {
namespace {

std::string_view flags_of(Recipe recipe) {
    switch (recipe) {
        case Recipe::stockfish_12:  // The last nnue-pytorch that trained HalfKP.
            return "optimizer=ranger epsilon=1e-7 lr=1e-3 schedule=step gamma=0.3 gamma-every=75 epochs=400 "
                   "lambda=1 loss=cross-entropy";
        case Recipe::stockfish_15:  // nnue-pytorch as it was when it trained Stockfish 15.1's net.
            return "optimizer=ranger epsilon=1e-7 lr=8.75e-4 schedule=step gamma=0.992 gamma-every=1 "
                   "epochs=800 lambda=1 loss=power";
        case Recipe::stockfish_16:  // nnue-pytorch in July 2026.
            return "optimizer=rangerlite epsilon=1e-7 clip-norm=2 lr=8.75e-4 schedule=step gamma=0.992 "
                   "gamma-every=1 epochs=800 lambda=1 loss=power tb-remap-base=4000 "
                   "use-fake-weight-quantization=true use-fake-act-quantization=true";
        case Recipe::bullet:  // Its simple example.
            break;
    }
    return "optimizer=adamw epsilon=1e-8 bias-correction=false weight-decay=0.01 lr=1e-3 schedule=step "
           "gamma=0.1 gamma-every=18 epochs=40 lambda=0.25 loss=squared";
}

class NnueCatalogue final : public train::NetCatalogue {
public:
    std::vector<std::string> names() const override { return shape_names(); }

    std::string resolve(const std::string& typed, const Options& options) const override {
        const std::optional<std::string> features = options.text("features");
        return (features ? parse_shape(typed, *features) : parse_shape(typed)).name;
    }

    std::optional<std::string> difference(const std::string& held, const std::string& wanted) const override {
        const std::vector<std::string> known = names();
        const std::string name = held.substr(0, held.find(':'));
        if (name != kDescribedName && std::ranges::count(known, name) == 0) {
            return "";
        }
        return nnue::difference(parse_shape(held), parse_shape(wanted));
    }

    stream::Encoding encoding(const std::string& net) const override {
        return sparse_encoding(*parse_shape(net).features);
    }

    std::vector<std::pair<std::string, std::string>> recipe(const std::string& net) const override {
        std::vector<std::pair<std::string, std::string>> flags;
        for (const std::string_view flag : split_words(flags_of(parse_shape(net).training.recipe))) {
            flags.emplace_back(flag.substr(0, flag.find('=')), flag.substr(flag.find('=') + 1));
        }
        return flags;
    }

    train::DataFit fit(const std::string& net, double positions) const override {
        return fit_to_data(parse_shape(net), positions);
    }

    std::vector<Flag> training_flags() const override {
        Command all = {
            .flags = {
                {"features", "NAME",
                 "The net's feature set: with a final ^ it has factors, and without it none."},
                {"backend", "NAME", "tuned (the default), or reference: plain libtorch autograd."},
                {"accumulator", "TYPE", "Sum the first layer's rows in int16 (the default), or in float32."},
                {"use-fake-weight-quantization", "BOOL",
                 "Round the weights in the forward pass as an export does."},
                {"use-fake-act-quantization", "BOOL", "Round the activations down as Stockfish does."},
                {"ft-weight-decay", "X",
                 "The decay of the first layer's and the psqt weights (default --weight-decay)."},
                {"bucket-weight-decay", "X", "With a factoriser, that of the king buckets' own rows."},
                {"dense-weight-decay", "X", "That of the dense layers' weights."},
                {"factorized-weight-decay", "X", "That of the dense weights that all stacks share."},
            }};
        all.add_flags(loss_flags());
        all.add_flags(lambda_flags());
        return all.flags;
    }

    std::string validation_measure(const Options& options) const override {
        std::string text = fmt::format("{} {:.9g}", to_lower(options.text("loss").value_or("")),
                                       parse_lambda_schedule(options).end);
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
};

}  // namespace

const train::NetCatalogue& catalogue() {
    static const NnueCatalogue instance;
    return instance;
}

}  // namespace plyline::nnue
