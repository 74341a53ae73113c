// Copies training data from any formats into one, choosing, reordering and splitting it on the way if asked.
#pragma once

#include "data/entry_inputs.h"
#include "data/filter_settings.h"

namespace plyline::data {

// What is sampled, interleaved or shuffled.
enum class MixingUnit { positions, games };

// In the order in which they are applied.
struct Selection {
    static constexpr uint64_t kLeastMemory = uint64_t{64} << 20;

    FilterRecipe filters;
    // By default games for an output that stores them compactly, and otherwise positions.
    std::optional<MixingUnit> unit;
    double sample_share = 1;
    bool interleaves = false;
    bool removes_duplicates = false;
    bool shuffles = false;
    uint64_t most_positions = UINT64_MAX;  // In both outputs together.

    uint64_t memory = uint64_t{512} << 20;  // For the whole process. It does not change the result.
};

struct ConversionSettings : ConversionRequest {
    // Rather than refuse it, where the output's format has none.
    bool drops_chess960_castling = false;
    Selection selection;
};

// No output file appears unless all went well.
ConversionReport convert(const ConversionSettings& settings, const InputOpener& opener, Log& log);

}  // namespace plyline::data
