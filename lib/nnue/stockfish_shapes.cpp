#include "nnue/stockfish_shapes.h"

#include <algorithm>

namespace plyline::nnue {
namespace {

// Up to version 18, 127 stands for an activation of 1 and hidden weights have 6 fractional bits. The output
// is 16 times the score.
constexpr double kStockfishOne = 127;
constexpr double kStockfishHiddenScale = 64;
constexpr double kStockfishScoreScale = 600;
constexpr int32_t kStockfishValueDivisor = 16;
constexpr double kStockfishOutputScale = kStockfishValueDivisor * kStockfishScoreScale;
constexpr double kLargestByteWeight = 127;

Quantisation::Layer byte_layer(double weight_scale, double bias_scale) {
    return {{NumberType::i8, weight_scale, kLargestByteWeight / weight_scale}, {NumberType::i32, bias_scale}};
}

// The head of Stockfish 15 to 18. The first layer's last output goes straight to the net's.
Head head_of_15() {
    Head head;
    const Head::Value first = head.affine(Head::kTransformer, {.outputs = 16, .has_shared_part = true});
    const Head::Value activated = head.dual(head.slice(first, 0, 15), 1, kStockfishOne / 128);
    const Head::Value second = head.activate(head.affine(activated, {.outputs = 32}), {Activation::crelu});
    const Head::Value output = head.affine(second, {.outputs = 1});
    head.add(output, head.slice(first, 15, 1));
    return head;
}

// The last layer sees both of the others, and the difference of two of the first's outputs is added to it.
Head head_of_august_2026(float ceiling) {
    Head head;
    const Head::Value first = head.affine(Head::kTransformer, {.outputs = 32, .has_shared_part = true});
    const Head::Value activated = head.dual(first, ceiling);
    const Head::Value second = head.dual(head.affine(activated, {.outputs = 32}), ceiling);
    const Head::Value output = head.affine(head.concatenate(activated, second), {.outputs = 1});
    const Head::Value subtracted = head.activate(head.slice(first, 31, 1), {Activation::negate});
    head.add(output, head.add(head.slice(first, 30, 1), subtracted));
    return head;
}

Shape stockfish_12() {
    Shape shape = {{.features = std::make_shared<FeatureSet>(feature_set(FeatureKind::half_kp)),
                    .width = 256,
                    .score_scale = kStockfishScoreScale}};
    Head& head = shape.head;
    const Head::Value first =
        head.activate(head.affine(Head::kTransformer, {.outputs = 32}), {Activation::crelu});
    head.affine(head.activate(head.affine(first, {.outputs = 32}), {Activation::crelu}), {.outputs = 1});
    const Quantisation::Layer hidden =
        byte_layer(kStockfishHiddenScale, kStockfishHiddenScale * kStockfishOne);
    shape.quantisation = {
        .rows = {NumberType::i16, kStockfishOne},
        .bias = {NumberType::i16, kStockfishOne},
        .psqt = {NumberType::i32, kStockfishOutputScale},
        .layers = {hidden, hidden, byte_layer(kStockfishOutputScale / kStockfishOne, kStockfishOutputScale)},
        .input_scale = kStockfishOne,
        .hidden_scale = kStockfishOne,
        .squares_sums = true,
        .value_divisor = kStockfishValueDivisor};
    shape.file = StockfishFile{0x7AF32F16};
    shape.training = {.recipe = Recipe::stockfish_12, .starts_uniform = true};
    shape.pawn_score = 208;
    return shape;
}

Shape stockfish_15(size_t width, int pawn_score) {
    Shape shape = stockfish_12();
    shape.features = std::make_shared<FeatureSet>(feature_set(FeatureKind::half_ka_v2_hm));
    shape.width = width;
    // The engine divides a product by 128, not 127.
    shape.activation = {TransformerActivation::pairwise, 1, kStockfishOne / 128};
    shape.quantisation.activation_shift = 7;
    shape.has_psqt = true;
    shape.stacks = 8;
    for (size_t pieces = 1; pieces <= kMostPieces; ++pieces) {
        shape.stack_by_pieces[pieces] = static_cast<uint8_t>((pieces - 1) / 4);
    }
    shape.head = head_of_15();
    shape.file = StockfishFile{0x7AF32F20};
    shape.training.recipe = Recipe::stockfish_15;
    shape.pawn_score = pawn_score;
    return shape;
}

Shape stockfish_16(size_t width, int pawn_score) {
    Shape shape = stockfish_15(width, pawn_score);
    shape.file = StockfishFile{0x7AF32F20, TransformerLayout::compressed};
    shape.training.recipe = Recipe::stockfish_16;
    return shape;
}

Shape stockfish_17(size_t width) {
    Shape shape = stockfish_16(width, 377);
    shape.quantisation.divides_psqt_apart = true;
    shape.quantisation.doubles_transformer = true;
    return shape;
}

// The transformer's sums are clipped at 255, and the engine divides their product by 512.
Shape stockfish_with_relations(std::vector<const InputBlock*> blocks, double scale, double hidden_scale) {
    Shape shape = stockfish_16(1024, 386);
    shape.features = std::make_shared<FeatureSet>(with_relations(*shape.features, std::move(blocks)));
    shape.activation.ceiling = static_cast<float>(255 / scale);
    shape.activation.product_scale = static_cast<float>(scale * scale / (512 * hidden_scale));
    Quantisation& quantisation = shape.quantisation;
    quantisation.rows.scale = quantisation.bias.scale = scale;
    quantisation.relations = {NumberType::i8, scale, kLargestByteWeight / scale};
    quantisation.relation_psqt = {NumberType::i32, kStockfishOutputScale, quantisation.relations.limit};
    quantisation.activation_shift = 9;
    quantisation.input_scale = quantisation.hidden_scale = hidden_scale;
    quantisation.divides_psqt_apart = true;
    return shape;
}

Shape stockfish_18() {
    Shape shape = stockfish_with_relations({&kThreats18}, 255, kStockfishOne);
    shape.file = StockfishFile{0x7AF32F20, TransformerLayout::joint_psqt};
    return shape;
}

// Every scale is a power of two, so the engine's shifts need no correcting factor.
Shape stockfish_of_august_2026() {
    constexpr double kOne = 128;
    Shape shape = stockfish_with_relations({&kThreats, &kPawnPairs}, 256, kOne);
    shape.head = head_of_august_2026(127 / kOne);
    shape.quantisation.layers = {byte_layer(128, 128 * kOne), byte_layer(64, 64 * kOne),
                                 byte_layer(128, 128 * kOne)};
    shape.file = StockfishFile{0x6A448AFA, TransformerLayout::by_block};
    return shape;
}

struct StockfishVersion {
    std::string name;
    Shape shape;
};

const std::vector<StockfishVersion>& stockfish_versions() {
    static const std::vector<StockfishVersion> versions = {
        {"sf12", stockfish_12()},          {"sf15.1", stockfish_15(1024, 361)},
        {"sf16", stockfish_16(1536, 328)}, {"sf16.1", stockfish_16(2560, 356)},
        {"sf17", stockfish_17(3072)},      {"sf-small", stockfish_17(128)},
        {"sf18", stockfish_18()},          {"sf-dev-2026-08", stockfish_of_august_2026()}};
    return versions;
}

}  // namespace

std::vector<std::string> stockfish_shape_names() {
    std::vector<std::string> names;
    std::ranges::transform(stockfish_versions(), std::back_inserter(names), &StockfishVersion::name);
    return names;
}

Shape stockfish_shape(train::ShapeOptions& options) {
    constexpr size_t kWidest = 8192;
    constexpr size_t kWidthStep = 32;  // The file pads a dense layer's inputs to this.
    Shape shape = std::ranges::find(stockfish_versions(), options.net(), &StockfishVersion::name)->shape;
    shape.set_width(options.count("hidden", shape.width, kWidest));
    if (shape.width % kWidthStep != 0) {
        options.refuse("hidden", "must be a multiple of 32");
    }
    shape.is_factorised = options.boolean("factors", true);
    shape.training.row_inputs =
        shape.features->rows() + (shape.is_factorised ? shape.features->factor_rows : 0);
    shape.training.bias_inputs = shape.training.row_inputs + shape.features->relation_rows();
    return shape;
}

}  // namespace plyline::nnue
