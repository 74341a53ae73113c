// What the learner tells an actor that joins, so that the actor needs nothing but the run's folder.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "train/model/tensor_info.h"
#include "train/run/settings_record.h"

namespace plyline::selfplay {

struct Assignment {
    uint64_t number = 0;  // From 1 in each invocation of the learner.
    uint64_t seed = 0;
    bool is_lockstep = false;
    train::SettingsRecord settings;
    std::vector<train::TensorInfo> tensors;  // Of the weight board.
};

// A JSON object.
std::string encode_assignment(const Assignment& assignment);

// `name` is the learner's, for messages.
Assignment decode_assignment(std::string_view text, std::string_view name);

}  // namespace plyline::selfplay
