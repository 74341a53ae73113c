// An NNUE described as data: its features, widths, activations, buckets and quantisation.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nnue/feature_set.h"

namespace plyline::nnue {

// With c(x) = clamp(x, 0, 1) and k = Shape::product_scale:
enum class Activation {
    none,
    clipped,             // c(x)
    clipped_squared,     // c(x)^2
    pairwise,            // k c(x[i]) c(x[i + n/2]): n/2 outputs
    squared_and_clipped  // c(k x^2) for every x, then c(x) for every x: 2n outputs
};

struct DenseLayer {
    size_t inputs = 0;
    size_t outputs = 0;
    Activation activation = Activation::none;
    // The last output is not activated but added to the net's output.
    bool has_skip = false;
    // In training, each stack's weights and biases are its own plus a part that all stacks share.
    bool has_shared_part = false;
    // A stored integer is the float times this, rounded.
    double weight_scale = 1;
    double bias_scale = 1;
    // Training keeps the effective weights within plus or minus this.
    double weight_limit = 0;

    size_t activated_outputs() const { return outputs - (has_skip ? 1 : 0); }
};

// Whose training recipe, integer arithmetic and file format a net has.
enum class Lineage { stockfish, bullet };

// The feature transformer sums the active rows and a bias, once for each perspective. The activated sums,
// the side to move's first, go through one stack of dense layers, chosen by the number of pieces.
struct Shape {
    std::string name;  // The one spelling, options included: "chess768:hidden=512".
    Lineage lineage = Lineage::stockfish;
    uint32_t file_version = 0;  // Of a .nnue file.

    const FeatureSet* features = nullptr;
    bool is_factorised = false;
    size_t width = 0;
    Activation activation = Activation::clipped;
    double transformer_scale = 1;
    double product_scale = 1;

    // Each row has one more value for each stack. Half the perspectives' difference is added to the output.
    bool has_psqt = false;
    double psqt_scale = 1;

    size_t stacks = 1;
    std::vector<DenseLayer> layers;

    // The limit on every parameter that has none of its own; 0 for none.
    double parameter_limit = 0;

    // The output times this is a score in the training data's units.
    double score_scale = 1;
    // The score that the engine shows as one pawn.
    int pawn_score = 100;

    // Of one perspective.
    size_t activated_width() const { return activation == Activation::pairwise ? width / 2 : width; }
    size_t stack_of(size_t pieces) const { return (pieces - 1) * stacks / 32; }
};

// What may stand before the colon.
std::vector<std::string> shape_names();

// "sf15.1", "sf12:factors=0", "chess768:hidden=512". Throws UsageError.
Shape parse_shape(std::string_view net);

// The same, changed by --features: "HalfKP^" has factors and "HalfKP" has none. Another set is refused.
Shape parse_shape(std::string_view net, std::string_view features);

}  // namespace plyline::nnue
