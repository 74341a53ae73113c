// A learner's settings, from train-step's flags.
#pragma once

#include <string>

#include "nnue/learner/learner_settings.h"
#include "train/flag_words.h"

namespace plyline::nnue {

inline LearnerSettings settings_of(const std::string& net, const std::string& flags = "",
                                   size_t threads = 2) {
    const Options options = options_from(flags);
    return parse_learner_settings({net, train::parse_optimiser_settings(options), threads}, options);
}

// Today's nnue-pytorch.
inline const std::string todays_recipe =
    "optimizer=rangerlite epsilon=1e-7 clip-norm=2 tb-remap-base=4000 use-fake-weight-quantization=true "
    "use-fake-act-quantization=true ";

}  // namespace plyline::nnue
