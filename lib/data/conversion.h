// Copies training data from any formats into one, setting whole games aside for validation if asked.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/log.h"
#include "data/format.h"

namespace plyline::data {

struct ConversionSettings {
    std::vector<std::string> inputs;
    std::string output;
    std::string validation_output;  // Empty for no split.
    double validation_share = 0;
    uint64_t seed = 0;
    // Null to tell each file's by its name or content.
    const Format* input_format = nullptr;
    const Format* output_format = nullptr;
    // Rather than refuse it, where the output's format has none.
    bool drops_chess960_castling = false;
    LabelSettings labels;
};

struct ConvertedFile {
    std::string name;
    std::string_view format;
    uint64_t positions = 0;
    uint64_t games = 0;
};

struct ConversionReport {
    std::vector<ConvertedFile> inputs;
    std::vector<ConvertedFile> outputs;  // The validation file second.
    std::vector<std::string> losses;     // Each names its file.
};

// No output file appears unless all went well.
ConversionReport convert(const ConversionSettings& settings, Log& log);

}  // namespace plyline::data
