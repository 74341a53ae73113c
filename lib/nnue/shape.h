// An NNUE described as data: its features, widths, activations, buckets, quantisation and file.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nnue/feature_set.h"

namespace plyline::nnue {

// With c(x) = clamp(x, 0, ceiling). The ceiling is Shape::transformer_ceiling or Shape::hidden_ceiling.
enum class Activation {
    none,
    clipped,             // c(x)
    clipped_squared,     // c(x)^2
    pairwise,            // Shape::product_scale c(x[i]) c(x[i + n/2]): n/2 outputs
    squared_and_clipped  // c(Shape::square_scale x^2) for every x, then c(x) for every x: 2n outputs
};

// What a float tensor is for.
enum class Role {
    transformer_weight,  // [rows][width]
    transformer_factor,  // [factor rows][width]
    transformer_bias,    // [width]
    psqt_weight,         // [rows][stacks]
    psqt_factor,         // [factor rows][stacks]
    layer_weight,        // [stacks][outputs][inputs]
    layer_bias,          // [stacks][outputs]
    shared_weight,       // [outputs][inputs]
    shared_bias,         // [outputs]
    relation_weight,     // [relation rows][width]
    relation_psqt,       // [relation rows][stacks]
};

struct DenseLayer {
    size_t inputs = 0;
    size_t outputs = 0;
    Activation activation = Activation::none;
    // The last output is not activated but added to the net's output.
    bool has_skip = false;
    // The last output but one, less the last, is added to the net's output. Both are also activated.
    bool has_difference_skip = false;
    // The last layer's inputs begin with this layer's activations; those of the layer before it follow.
    bool also_feeds_last = false;
    // In training, each stack's weights and biases are its own plus a part that all stacks share.
    bool has_shared_part = false;
    // A stored number is the float times this, rounded if it is an integer.
    double weight_scale = 1;
    double bias_scale = 1;
    // Training keeps the effective weights within plus or minus this.
    double weight_limit = 0;

    size_t activated_outputs() const { return outputs - (has_skip ? 1 : 0); }
    // How many values the activation makes of those.
    size_t activations() const {
        return activated_outputs() * (activation == Activation::squared_and_clipped ? 2 : 1);
    }
};

// Whose training recipe, integer arithmetic and file format a net has.
enum class Lineage { stockfish, bullet };

// The transformer's arrays in a .nnue file. L is one LEB128 block, and relation weights are raw bytes.
enum class TransformerLayout {
    plain,       // bias, weights, psqt
    compressed,  // L(bias), L(weights), L(psqt)
    joint_psqt,  // L(bias), threat weights, L(weights), L(threat psqt and then psqt)
    set_by_set   // L(bias), threat weights, L(their psqt), pair weights, L(their psqt), L(weights), L(psqt)
};

enum class NumberType { i8, i16, i32, f32 };

// One tensor of a headerless file, with any factors added in.
struct StoredTensor {
    std::string name;  // bullet's: "l0w", "l0b", "l1w"; and "l0t" for relations.
    Role role = Role::transformer_weight;
    size_t layer = 0;
    NumberType type = NumberType::i16;
    double scale = 1;  // The same as the shape's or the layer's.
    // Against the order beside its Role: [width][rows], or [inputs][stacks][outputs].
    bool is_transposed = false;
};

struct HeaderlessFile {
    std::vector<StoredTensor> tensors;  // In the file's order.
    bool truncates = false;             // Towards zero, instead of rounding half away from it.
    size_t padding = 64;                // The letters "bullet" fill the file up to a multiple of this.
    int activation_shift = 0;           // The engine shifts the transformer's activations right by this.
};

// The feature transformer sums the active rows, those of relations too, and a bias, once for each
// perspective. The activated sums, the side to move's first, go through one stack of dense layers, chosen
// by the number of pieces.
struct Shape {
    std::string name;  // The one spelling, options included: "chess768:hidden=512".
    Lineage lineage = Lineage::stockfish;

    std::shared_ptr<const FeatureSet> features;
    bool is_factorised = false;
    size_t width = 0;
    Activation activation = Activation::clipped;
    double transformer_scale = 1;  // Of the piece rows, the relation rows and the bias alike.
    double transformer_ceiling = 1;
    double product_scale = 1;

    // Each row has one more value for each stack. Half the perspectives' difference is added to the output.
    bool has_psqt = false;
    double psqt_scale = 1;

    size_t stacks = 1;
    std::vector<DenseLayer> layers;
    double hidden_scale = 1;  // The integer that stands for 1 among a dense layer's inputs.
    double hidden_ceiling = 1;
    double square_scale = 1;

    // Limits in training, 0 for none: on piece rows and on their factors, each alone; on relation rows; and
    // on every parameter that has none of its own.
    double transformer_limit = 0;
    double relation_limit = 0;
    double parameter_limit = 0;

    // The output times this is a score in the training data's units.
    double score_scale = 1;
    // The score that the engine shows as one pawn; with full material, where that matters.
    int pawn_score = 100;

    // Of Stockfish's lineage.
    uint32_t file_version = 0;
    TransformerLayout transformer_layout = TransformerLayout::plain;
    bool divides_psqt_apart = false;   // The value is psqt / 16 + positional / 16, not their sum / 16.
    bool doubles_transformer = false;  // As it loads, so sums must stay within 15 bits.

    // Of bullet's.
    HeaderlessFile file;

    // Of one perspective.
    size_t activated_width() const { return activation == Activation::pairwise ? width / 2 : width; }

    size_t stack_of(size_t pieces) const {
        if (lineage == Lineage::stockfish) {
            return (pieces - 1) * stacks / 32;
        }
        return (pieces < 2 ? 0 : pieces - 2) / ((32 + stacks - 1) / stacks);
    }
};

// What may stand before the colon.
std::vector<std::string> shape_names();

// "sf15.1", "sf12:factors=0", "chess768:hidden=512,output-buckets=8". Throws UsageError.
Shape parse_shape(std::string_view net);

// The same, changed by --features: "HalfKP^" has factors and "HalfKP" has none. Another set is refused.
Shape parse_shape(std::string_view net, std::string_view features);

}  // namespace plyline::nnue
