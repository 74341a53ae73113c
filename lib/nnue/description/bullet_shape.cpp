#include "nnue/description/bullet_shape.h"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "core/numbers.h"
#include "nnue/description/bullet_storage.h"
#include "nnue/description/described.h"
#include "nnue/description/king_buckets.h"

namespace plyline::nnue {
namespace {

constexpr size_t kMostHiddenLayers = 4;

size_t read_width(train::ShapeOptions& options) {
    const size_t width = options.number("hidden", 1, kWidestTransformer).value_or(128);
    options.spell("hidden", std::to_string(width));
    return width;
}

std::vector<InputBlock> read_relations(train::ShapeOptions& options) {
    std::vector<InputBlock> blocks;
    const std::string threats = options.text("threats").value_or("0");
    if (threats == "sf18") {
        options.spell("threats", threats);
        blocks.push_back(threat_block(kThreatsOf18));
    } else if (!parse_boolean(threats).has_value()) {
        options.refuse_value("threats", threats, "0, 1 or sf18");
    } else if (options.boolean("threats", false)) {
        blocks.push_back(threat_block(kThreatsOf19));
    }
    if (options.boolean("pawn-pairs", false)) {
        blocks.push_back(pawn_pair_block());
    }
    return blocks;
}

void read_inputs(train::ShapeOptions& options, Shape& shape) {
    const FeatureSet pieces = bucketed_chess768(read_king_buckets(options));
    shape.is_factorised = options.boolean("factors", pieces.buckets > 1);
    if (shape.is_factorised && pieces.buckets == 1) {
        options.refuse("factors", "are shared between king buckets, so they need king-buckets");
    }
    shape.features = std::make_shared<FeatureSet>(with_relations(pieces, read_relations(options)));
}

std::vector<size_t> read_layer_widths(train::ShapeOptions& options) {
    std::vector<size_t> widths;
    const std::vector<std::string> words = options.list("layers").value_or(std::vector<std::string>{"0"});
    if (words == std::vector<std::string>{"0"}) {
        return widths;
    }
    for (const std::string& word : words) {
        widths.push_back(parse_count(word).value_or(0));
        if (widths.back() < 2 || widths.back() > kWidestLayer) {
            options.refuse_value(
                "layers", word,
                fmt::format("the widths between the first layer and the output, from 2 to {}", kWidestLayer));
        }
    }
    if (widths.empty() || widths.size() > kMostHiddenLayers) {
        options.refuse("layers",
                       fmt::format("must be 0, or 1 to {} widths such as 16/32", kMostHiddenLayers));
    }
    options.spell("layers", fmt::format("{}", fmt::join(widths, "/")));
    return widths;
}

// One for all the layers, or one for each.
std::vector<std::string> read_layer_activations(train::ShapeOptions& options, size_t layers) {
    constexpr std::string_view kKey = "layer-activation";
    const auto names = std::views::transform(kNamedActivations, &NamedActivation::name);
    std::vector<std::string> words = options.list(kKey).value_or(std::vector{std::string(names.front())});
    if (words.size() != 1 && words.size() != layers) {
        options.refuse(kKey, fmt::format("lists {} activations, but layers has {}", words.size(), layers));
    }
    for (const std::string& word : words) {
        if (word != "dual" && std::ranges::count(names, word) == 0) {
            options.refuse_value(kKey, word, fmt::format("{} or dual", fmt::join(names, ", ")));
        }
    }
    if (layers == 0) {
        if (options.text(kKey)) {
            options.refuse(kKey, "needs layers; the first layer's is called activation");
        }
        return {};
    }
    if (std::ranges::count(words, words.front()) == std::ssize(words)) {
        words.resize(1);
    }
    if (words.size() > 1 || words.front() != names.front()) {
        options.spell(kKey, fmt::format("{}", fmt::join(words, "/")));
    }
    words.resize(layers, std::string(words.front()));
    return words;
}

Head read_head(train::ShapeOptions& options) {
    const std::vector<size_t> widths = read_layer_widths(options);
    const std::vector<std::string> activations = read_layer_activations(options, widths.size());
    Head head;
    Head::Value value = Head::kTransformer;
    for (size_t index = 0; index < widths.size(); ++index) {
        const auto* const named =
            std::ranges::find(kNamedActivations, activations[index], &NamedActivation::name);
        value = head.affine(value, {.outputs = widths[index]});
        value = named == kNamedActivations.end() ? head.dual(value) : head.activate(value, {named->kind});
    }
    head.affine(value, {.outputs = 1});
    return head;
}

}  // namespace

Shape bullet_shape(train::ShapeOptions& options) {
    constexpr std::array kActivations = {TransformerActivation::screlu, TransformerActivation::crelu,
                                         TransformerActivation::pairwise};
    constexpr size_t kScoreScale = 400;
    constexpr size_t kLargestScoreScale = 10000;
    Shape shape = {{.width = read_width(options)}};
    read_inputs(options, shape);
    shape.activation.kind = kActivations[options.choice("activation", {"screlu", "crelu", "pairwise"})];
    if (shape.activation.is_pairwise() && shape.width % 2 != 0) {
        options.refuse("hidden", "must be even for pairwise products");
    }
    shape.stacks = options.count("output-buckets", 1, kMostStacks);
    divide_stacks_evenly(shape);
    shape.head = read_head(options);
    shape.set_width(shape.width);
    shape.score_scale = static_cast<double>(options.count("scale", kScoreScale, kLargestScoreScale));
    read_storage(options, shape);
    shape.training = training_defaults(shape, Recipe::bullet);
    return shape;
}

}  // namespace plyline::nnue
