#include "nnue/shape.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"

namespace plyline::nnue {
namespace {

// Stockfish: 127 stands for an activation of 1, hidden weights have 6 fractional bits, and the output is
// 16 times the score.
constexpr double kStockfishOne = 127;
constexpr double kStockfishHiddenScale = 64;
constexpr double kStockfishScoreScale = 600;
constexpr double kStockfishOutputScale = 16 * kStockfishScoreScale;
constexpr double kLargestByteWeight = 127;

// bullet's QA and QB, and the limit that keeps QA times an output weight within 16 bits.
constexpr double kBulletTransformerScale = 255;
constexpr double kBulletOutputScale = 64;
constexpr double kBulletLimit = 1.98;

constexpr uint64_t kWidestHidden = 8192;

DenseLayer stockfish_layer(size_t inputs, size_t outputs, Activation activation) {
    const bool is_output = activation == Activation::none;
    const double weight_scale = is_output ? kStockfishOutputScale / kStockfishOne : kStockfishHiddenScale;
    return {.inputs = inputs,
            .outputs = outputs,
            .activation = activation,
            .weight_scale = weight_scale,
            .bias_scale = is_output ? kStockfishOutputScale : weight_scale * kStockfishOne,
            .weight_limit = kLargestByteWeight / weight_scale};
}

Shape stockfish_12() {
    return {
        .name = "sf12",
        .file_version = 0x7AF32F16,
        .features = &feature_set(FeatureKind::half_kp),
        .is_factorised = true,
        .width = 256,
        .transformer_scale = kStockfishOne,
        .layers = {stockfish_layer(512, 32, Activation::clipped),
                   stockfish_layer(32, 32, Activation::clipped), stockfish_layer(32, 1, Activation::none)},
        .score_scale = kStockfishScoreScale,
        .pawn_score = 208};
}

Shape stockfish_15_1() {
    DenseLayer first = stockfish_layer(1024, 16, Activation::squared_and_clipped);
    first.has_skip = true;
    first.has_shared_part = true;
    return {.name = "sf15.1",
            .file_version = 0x7AF32F20,
            .features = &feature_set(FeatureKind::half_ka_v2_hm),
            .is_factorised = true,
            .width = 1024,
            .activation = Activation::pairwise,
            .transformer_scale = kStockfishOne,
            .product_scale = kStockfishOne / 128,  // The engine divides a product by 128, not 127.
            .has_psqt = true,
            .psqt_scale = kStockfishOutputScale,
            .stacks = 8,
            .layers = {first, stockfish_layer(30, 32, Activation::clipped),
                       stockfish_layer(32, 1, Activation::none)},
            .score_scale = kStockfishScoreScale,
            .pawn_score = 361};
}

Shape chess_768(size_t hidden) {
    return {.name = fmt::format("chess768:hidden={}", hidden),
            .lineage = Lineage::bullet,
            .features = &feature_set(FeatureKind::chess768),
            .width = hidden,
            .activation = Activation::clipped_squared,
            .transformer_scale = kBulletTransformerScale,
            .layers = {{.inputs = 2 * hidden,
                        .outputs = 1,
                        .weight_scale = kBulletOutputScale,
                        .bias_scale = kBulletTransformerScale * kBulletOutputScale,
                        .weight_limit = kBulletLimit}},
            .parameter_limit = kBulletLimit,
            .score_scale = 400};
}

Shape default_shape(std::string_view name) {
    const std::string lower = to_lower(name);
    if (lower == "sf12") {
        return stockfish_12();
    }
    if (lower == "sf15.1") {
        return stockfish_15_1();
    }
    if (lower == "chess768") {
        return chess_768(128);
    }
    throw UsageError("unknown NNUE {}; there are {}", quote(name), fmt::join(shape_names(), ", "));
}

void set_factorised(Shape& shape, bool is_factorised) {
    shape.is_factorised = is_factorised;
    shape.name = shape.name.substr(0, shape.name.find(':')) + (is_factorised ? "" : ":factors=0");
}

void apply_shape_option(Shape& shape, std::string_view option, std::string_view net) {
    const size_t equals = option.find('=');
    const std::string key = to_lower(trim(option.substr(0, equals)));
    const std::string_view value = equals == std::string_view::npos ? "" : trim(option.substr(equals + 1));
    const std::string_view known_key = shape.lineage == Lineage::bullet ? "hidden" : "factors";
    if (key != known_key) {
        throw UsageError("net {}: unknown shape option {}; it has only {}", quote(net), quote(key),
                         known_key);
    }
    if (key == "hidden") {
        const std::optional<uint64_t> hidden = parse_count(value);
        if (!hidden || *hidden == 0 || *hidden > kWidestHidden) {
            throw UsageError("net {}: hidden must be between 1 and {}", quote(net), kWidestHidden);
        }
        shape = chess_768(*hidden);
    } else if (const std::optional<bool> is_factorised = parse_boolean(value)) {
        set_factorised(shape, *is_factorised);
    } else {
        throw UsageError("net {}: factors must be 0 or 1", quote(net));
    }
}

}  // namespace

std::vector<std::string> shape_names() {
    return {"sf12", "sf15.1", "chess768"};
}

Shape parse_shape(std::string_view net) {
    const size_t colon = net.find(':');
    Shape shape = default_shape(trim(net.substr(0, colon)));
    if (colon != std::string_view::npos) {
        for (const std::string_view option : split(net.substr(colon + 1), ',')) {
            apply_shape_option(shape, option, net);
        }
    }
    return shape;
}

Shape parse_shape(std::string_view net, std::string_view features) {
    Shape shape = parse_shape(net);
    const bool wants_factors = features.ends_with('^');
    if (&find_feature_set(features) != shape.features) {
        throw UsageError("the net {} has the features {}, not {}", shape.name, shape.features->name,
                         features);
    }
    if (wants_factors && (shape.features->factor_rows == 0 || !shape.is_factorised)) {
        throw UsageError("the net {} has no factors, but the features {} do", shape.name, features);
    }
    if (shape.is_factorised) {
        set_factorised(shape, wants_factors);
    }
    return shape;
}

}  // namespace plyline::nnue
