#include "nnue/description/shape.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "core/collect.h"
#include "core/error.h"
#include "core/text.h"
#include "nnue/description/bullet_shape.h"
#include "nnue/description/described.h"
#include "nnue/description/statements.h"

namespace plyline::nnue {
namespace {

using Option = train::ShapeOptions::Option;

Shape read_description(train::ShapeOptions& lines) {
    constexpr size_t kLargestPawn = 10000;
    Shape shape;
    read_inputs_and_buckets(lines, shape);
    const Formulas formulas = read_formulas(lines, shape);
    read_file_line(lines, read_quantisation(lines, formulas, shape), shape);
    shape.training =
        training_defaults(shape, static_cast<Recipe>(lines.choice(
                                     "recipe", {"bullet", "stockfish-12", "stockfish-15", "stockfish-16"})));
    shape.pawn_score = static_cast<int>(lines.count("pawn", shape.pawn_score, kLargestPawn));
    return shape;
}

// The width and the factors, and then by key, each line that says something else than the preset does.
std::string spelling_of(const Statements& statements, const Shape& shape) {
    std::map<std::string, std::string> inherited;
    for (const Option& line : statements.inherited) {
        inherited[line.key] = normal_form(line.value);
    }
    std::map<std::string, std::string> own;
    for (const Option& line : statements.own) {
        own[line.key] = normal_form(line.value);
    }
    std::erase_if(own, [&](const auto& line) {
        return line.first == "hidden" || line.first == "factors" ||
               (inherited.contains(line.first) && inherited[line.first] == line.second);
    });
    std::string name = statements.base;
    if (const std::string width = std::to_string(shape.width); width != inherited["hidden"]) {
        name = with_option(name, "hidden=" + width);
    }
    if (!shape.is_factorised && shape.features->factor_rows > 0) {
        name = with_option(name, "factors=0");
    }
    for (const auto& [key, value] : own) {
        name = with_option(name, fmt::format("{}={}", key, value));
    }
    return name;
}

// A preset's line may lose its use by another that the user gives.
Shape described_shape(std::string_view net) {
    const Statements statements(net);
    Statements::Lines merged = statements.merged();
    for (Option& line : merged) {
        line.value = normal_form(line.value);
    }
    train::ShapeOptions lines(statements.source, std::move(merged));
    Shape shape = read_description(lines);
    for (const Option& line : statements.own) {
        if (std::ranges::count(lines.read_keys(), line.key) == 0) {
            const std::string hint = line.key.size() > 2 ? suggest_nearest(line.key, lines.read_keys()) : "";
            throw UsageError(
                "{}: unknown shape option {}: it is no setting of this net, and no formula uses it{}",
                line.where.empty() ? "net " + statements.source : line.where, quote(line.key),
                hint.empty() && !line.where.empty() ? "; a tool's flags go above [net]" : hint);
        }
    }
    shape.name = spelling_of(statements, shape);
    return shape;
}

}  // namespace

TrainingDefaults training_defaults(const Shape& shape, Recipe recipe) {
    const FeatureSet& features = *shape.features;
    if (recipe != Recipe::bullet) {
        const size_t rows = features.rows() + (shape.is_factorised ? features.factor_rows : 0);
        return {recipe, true, rows, rows + features.relation_rows()};
    }
    // bullet's larger examples start as if the first layer had a position's 32 inputs.
    const bool starts_larger = shape.head.layers.size() > 1 || shape.activation.is_pairwise();
    return {.row_inputs = starts_larger ? kMostPieces : features.rows() + features.relation_rows(),
            .sigmoid_scale = static_cast<float>(shape.score_scale)};
}

std::vector<std::string> shape_names() {
    std::vector<std::string> names = map_to_vector<std::string>(all_presets(), &Preset::name);
    names.emplace_back(kBulletShapeName);
    return names;
}

std::vector<std::string> stockfish_shape_names() {
    std::vector<std::string> names = shape_names();
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("sf"); });
    return names;
}

std::string with_option(std::string_view net, std::string_view option) {
    return fmt::format("{}{}{}", net, net.find(':') == std::string_view::npos ? ':' : ',', option);
}

Shape parse_shape(std::string_view net) {
    const std::string name = to_lower(trim(net.substr(0, net.find(':'))));
    if (name == kBulletShapeName) {
        train::ShapeOptions options(net);
        Shape shape = bullet_shape(options);
        options.refuse_unread();
        shape.name = options.spelling();
        return shape;
    }
    const std::vector<std::string> names = shape_names();
    if (std::ranges::count(names, name) == 0 && !is_own_description(net)) {
        throw UsageError("unknown NNUE {}; there are {}, and no file of that name{}",
                         quote(net.substr(0, net.find(':'))), fmt::join(names, ", "),
                         suggest_nearest(name, names));
    }
    return described_shape(net);
}

Shape parse_shape(std::string_view net, std::string_view features) {
    Shape shape = parse_shape(net);
    const bool wants_factors = features.ends_with('^');
    if (find_feature_set(features).name != shape.features->name) {
        throw UsageError("the net {} has the features {}, not {}", shape.name, shape.features->name,
                         features);
    }
    if (wants_factors && !shape.is_factorised) {
        throw UsageError("the net {} has no factors, but the features {} do", shape.name, features);
    }
    if (wants_factors == shape.is_factorised) {
        return shape;
    }
    return parse_shape(with_option(shape.name, "factors=0"));
}

}  // namespace plyline::nnue
