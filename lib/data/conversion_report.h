// What a conversion read, wrote and lost.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace plyline::data {

struct ConvertedFile {
    std::string name;
    std::string format;
    uint64_t positions = 0;
    uint64_t games = 0;
};

struct ConversionReport {
    std::vector<ConvertedFile> inputs;
    std::vector<ConvertedFile> outputs;  // The validation file second.
    std::vector<std::string> losses;     // Each names its file.
};

}  // namespace plyline::data
