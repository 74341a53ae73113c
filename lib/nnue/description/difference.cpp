#include "nnue/description/difference.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/collect.h"

namespace plyline::nnue {
namespace {

using Traits = std::vector<std::pair<std::string, std::string>>;

std::string activation_text(const ActivationFunction& function, const std::string& operand) {
    const auto* const named = std::ranges::find(kNamedActivations, function.kind, &NamedActivation::kind);
    if (function.kind == Activation::identity || function.kind == Activation::negate) {
        return (function.kind == Activation::negate ? "-" : "") + operand;
    }
    return fmt::format("{}({}{})", named == kNamedActivations.end() ? "csqr" : named->name, operand,
                       function.ceiling == 1 && function.square_scale == 1
                           ? ""
                           : fmt::format(", {}, {}", function.ceiling, function.square_scale));
}

// For each layer its size and what it takes, and then the output, in terms of the layers' results z1, z2...
// What only an engine does, such as a shift, is left out.
Traits head_traits(const Topology& topology) {
    constexpr std::array kNames = {"crelu", "screlu", "pairwise"};
    constexpr size_t kLongestText = 4000;  // A value that is used twice doubles it.
    const TransformerFunction& function = topology.activation;
    Traits traits = {
        {"x", fmt::format("{}(acc{})", kNames[static_cast<size_t>(function.kind)],
                          function.ceiling == 1 && function.product_scale == 1
                              ? ""
                              : fmt::format(", {}, {}", function.ceiling, function.product_scale))},
        {"number of layers", std::to_string(topology.head.layers.size())}};
    std::vector<std::string> texts;
    for (const Operation& operation : topology.head.operations) {
        const std::string first = texts.empty() ? "x" : texts[operation.first];
        const std::string second = texts.empty() ? "x" : texts[operation.second];
        std::string text;
        switch (operation.kind) {
            case OperationKind::affine:
                text = fmt::format("z{}", operation.parameter + 1);
                traits.emplace_back(
                    fmt::format("layer {}", operation.parameter + 1),
                    fmt::format("{} of {}{}", operation.width, first,
                                topology.head.layers[operation.parameter].has_bias ? "" : " with no bias"));
                break;
            case OperationKind::activate:
                text = activation_text(operation.activation, first);
                break;
            case OperationKind::add:
            case OperationKind::multiply:
                text = fmt::format("({} {} {})", first, operation.kind == OperationKind::add ? '+' : '*',
                                   second);
                break;
            case OperationKind::slice:
                text = fmt::format("{}[{}:{}]", first, operation.parameter,
                                   operation.parameter + operation.width);
                break;
            case OperationKind::concatenate:
                text = fmt::format("[{}, {}]", first, second);
                break;
        }
        texts.push_back(text.size() > kLongestText ? fmt::format("#{}", std::hash<std::string>()(text))
                                                   : text);
    }
    traits.emplace_back("y", texts.back());
    return traits;
}

std::string storage_text(const Storage& storage) {
    return fmt::format("{} * {}, clip {:.6g}", kTypeNames[static_cast<size_t>(storage.type)], storage.scale,
                       storage.limit);
}

Traits traits_of(const Shape& shape) {
    const FeatureSet& features = *shape.features;
    const Quantisation& quantisation = shape.quantisation;
    const auto on_or_off = [](bool is_on) { return std::string(is_on ? "on" : "off"); };
    std::string relations;
    for (const InputBlock& block : features.relations) {
        relations += fmt::format(" + {} ({} rows)", block.name, block.rows);
    }
    Traits traits = {{"hidden", std::to_string(shape.width)},
                     {"inputs", "pieces" + relations},
                     {"number of king buckets", std::to_string(features.buckets)},
                     {"merged-kings", on_or_off(features.variant.merges_kings)},
                     {"king-buckets", fmt::to_string(fmt::join(features.king_buckets.of_square, " "))},
                     {"feature set", features.name},
                     {"factors", on_or_off(shape.is_factorised)},
                     {"psqt", on_or_off(shape.has_psqt)},
                     {"number of output buckets", std::to_string(shape.stacks)}};
    for (size_t material = 0; material < kMaterials; ++material) {
        traits.emplace_back(fmt::format("output bucket for {} pieces", material & kPieceCountBits),
                            std::to_string(shape.stack_by_material[material]));
    }
    std::ranges::move(head_traits(shape), std::back_inserter(traits));
    traits.insert(traits.end(), {{"scale", fmt::to_string(shape.score_scale)},
                                 {"pawn", std::to_string(shape.pawn_score)},
                                 {"l0w", storage_text(quantisation.rows)},
                                 {"l0b", storage_text(quantisation.bias)}});
    for (size_t layer = 0; layer < quantisation.layers.size(); ++layer) {
        traits.emplace_back(fmt::format("shared part of layer {}", layer + 1),
                            on_or_off(shape.head.layers[layer].has_shared_part));
        traits.emplace_back(fmt::format("l{}w", layer + 1), storage_text(quantisation.layers[layer].weights));
        traits.emplace_back(fmt::format("l{}b", layer + 1), storage_text(quantisation.layers[layer].biases));
    }
    return traits;
}

std::vector<std::pair<uint8_t, bool>> engine_steps(const Head& head) {
    return map_to_vector(head.operations,
                         [](const Operation& step) { return std::pair(step.shift, step.makes_floats); });
}

}  // namespace

bool has_same_head(const Topology& one, const Topology& other) {
    return head_traits(one) == head_traits(other);
}

std::optional<std::string> difference(const Shape& held, const Shape& wanted) {
    constexpr size_t kMostNamed = 3;
    // These follow from a difference before them, if there is one.
    const auto is_minor = [](std::string_view name) {
        return name == "king-buckets" || name == "feature set" || name.starts_with("output bucket");
    };
    const Traits others = traits_of(wanted);
    std::vector<std::string> found;
    const Traits traits = traits_of(held);
    for (const bool takes_minor : {false, true}) {
        for (size_t index = 0; index < std::min(traits.size(), others.size()); ++index) {
            const auto& [name, text] = traits[index];
            if (name == others[index].first && text != others[index].second &&
                is_minor(name) == takes_minor && found.size() < (takes_minor ? 1 : kMostNamed)) {
                found.push_back(fmt::format("{} is {}, not {}", name, text, others[index].second));
            }
        }
    }
    if (!found.empty()) {
        return fmt::to_string(fmt::join(found, "; "));
    }
    if (held.quantisation != wanted.quantisation || engine_steps(held.head) != engine_steps(wanted.head)) {
        return "the engine's arithmetic differs";
    }
    if (held.file != wanted.file) {
        return "the file's layout differs";
    }
    return held.training.recipe == wanted.training.recipe ? std::nullopt
                                                          : std::optional("the recipe differs");
}

}  // namespace plyline::nnue
