// The file that says which training run each player comes from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace plyline::rating {

struct ValidationLoss {
    std::string set;  // Equal for equal samples and an equal measure.
    double loss = 0;
};

struct ListedRun {
    std::string player;
    std::string setting;
    uint64_t seed = 0;
    std::optional<std::string> checkpoint;
    std::optional<ValidationLoss> validation;  // For whoever can read the checkpoint to fill in.
};

// Rows of player,setting,seed and perhaps a checkpoint, whose path starts from the file's folder.
std::vector<ListedRun> read_run_list(const std::string& path);

}  // namespace plyline::rating
