// The file of an engine other than Stockfish, as a list of what it holds.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "nnue/description/quantisation.h"

namespace plyline::nnue {

// The transformer's inputs are its rows.
enum class Dimension { bucket, input, output };

// One index of an array. [in/4][out][4] is {input, 4}, {output}, {input, 4, true}.
struct Axis {
    Dimension dimension = Dimension::input;
    size_t group = 1;
    bool is_within_group = false;

    bool operator==(const Axis&) const = default;
};

struct StoredTensor {
    std::string name;  // bullet's: "l0w", "l0b", "l1w"; and "l0t", "l0p", "l0c" for relations.
    Role role = Role::transformer_weight;
    size_t layer = 0;
    NumberType type = NumberType::i16;
    std::vector<Axis> order;  // The last runs fastest. Empty for the order beside its Role.
    // It may be a part only: one block of relations, or one output bucket.
    std::optional<BlockKind> block;
    std::optional<size_t> bucket;
    bool is_by_square = false;  // See ThreatNumbering::rows_by_square().
    bool is_leb128 = false;

    bool operator==(const StoredTensor&) const = default;
};

// bullet's own order for a dense layer.
inline std::vector<Axis> input_major_order() {
    return {{Dimension::input}, {Dimension::bucket}, {Dimension::output}};
}

struct Filler {
    enum class Kind {
        constant,   // These bytes, which a reader checks.
        zeros,      // So many, which it ignores,
        alignment,  // or as many as lead to a multiple of the count.
        zstd        // All that follows is one compressed frame.
    };

    Kind kind = Kind::constant;
    std::string bytes;
    size_t count = 0;

    bool operator==(const Filler&) const = default;
};

struct FileLayout {
    std::vector<std::variant<StoredTensor, Filler>> items;
    size_t padding = 1;       // The letters "bullet" fill the file up to a multiple of this.
    bool is_bullets = false;  // Its name then ends in .bin. Engines have names of their own.

    bool operator==(const FileLayout&) const = default;
};

}  // namespace plyline::nnue
