// What --backend, --precision and --device ask of a family, each of which has a tuned back end and a
// reference one.
#pragma once

#include <string>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "train/precision.h"

namespace plyline::train {

struct BackEnd {
    bool is_tuned = true;
    Precision precision = Precision::automatic;
};

// What a family's tuned back end has beside float32 on the CPU.
struct TunedKernels {
    bool has_bfloat16 = false;
    bool has_cuda = false;
    bool ignores_precision = false;  // As its reference does too.
};

std::vector<Flag> back_end_flags();

// Without --backend, the tuned one if it runs on the device and in the precision.
BackEnd choose_back_end(const Options& options, const std::string& device, TunedKernels offered);

// An actor's defaults are its learner's flags. It ignores those that suit only the learner's device.
BackEnd choose_actor_back_end(Options options, const std::string& device, TunedKernels offered);

}  // namespace plyline::train
