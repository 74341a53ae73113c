// An NNUE described as data: what it computes, how it is quantised, its file, and how it is usually trained.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "nnue/description/file_layout.h"

namespace plyline::nnue {

// The transformer's arrays in a .nnue file. L is one LEB128 block, and relation weights are raw bytes.
enum class TransformerLayout {
    plain,       // bias, weights, psqt
    compressed,  // L(bias), L(weights), L(psqt)
    joint_psqt,  // L(bias), threat weights, L(weights), L(threat psqt and then psqt)
    by_block,    // L(bias), for each block of relations its weights and L(its psqt), L(weights), L(psqt)
    bytes        // bias, relation weights, weights as bytes
};

struct StockfishFile {
    uint32_t version = 0;
    TransformerLayout layout = TransformerLayout::plain;

    bool operator==(const StockfishFile&) const = default;
};

enum class Recipe { bullet, stockfish_12, stockfish_15, stockfish_16 };

// What the net's original trainer does.
struct TrainingDefaults {
    Recipe recipe = Recipe::bullet;
    // Weights start uniform within 1/sqrt(inputs), or else normal and with biases at 0.
    bool starts_uniform = false;
    size_t row_inputs = 0;      // What counts as the inputs of the transformer's rows,
    size_t bias_inputs = 0;     // and of its bias.
    float sigmoid_scale = 400;  // Of the squared loss.
};

struct Shape : Topology {
    std::string name;  // The one spelling, options included: "chess768:hidden=512".
    Quantisation quantisation;
    std::variant<StockfishFile, FileLayout> file;
    TrainingDefaults training;
    // The score that the engine shows as one pawn; with full material, where that matters.
    int pawn_score = 100;

    bool needs_shape_file() const { return std::holds_alternative<FileLayout>(file); }
    const FileLayout& file_layout() const { return std::get<FileLayout>(file); }
    const StockfishFile& stockfish_file() const { return std::get<StockfishFile>(file); }
};

// What may stand before the colon.
std::vector<std::string> shape_names();
std::vector<std::string> stockfish_shape_names();  // Oldest first.

// "sf15.1", "sf12:factors=0", "chess768:hidden=512,output-buckets=8", "my.recipe". Throws UsageError.
Shape parse_shape(std::string_view net);

// Of a repeated option, the last counts.
std::string with_option(std::string_view net, std::string_view option);

// The same as parse_shape(), changed by --features: "HalfKP^" has factors and "HalfKP" has none. Another set
// is refused.
Shape parse_shape(std::string_view net, std::string_view features);

}  // namespace plyline::nnue
