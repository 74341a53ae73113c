// Copies training data from any formats into one, setting whole games aside for validation if asked.
#pragma once

#include "data/entry_inputs.h"

namespace plyline::data {

struct ConversionSettings : ConversionRequest {
    // Rather than refuse it, where the output's format has none.
    bool drops_chess960_castling = false;
};

// No output file appears unless all went well.
ConversionReport convert(const ConversionSettings& settings, const InputOpener& opener, Log& log);

}  // namespace plyline::data
