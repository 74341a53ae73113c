// A learner's settings, from train-step's flags.
#pragma once

#include <sstream>
#include <string>

#include "nnue/learner/learner_settings.h"

namespace plyline::nnue {

// `flags` are such as "optimizer=adam clip-norm=2".
inline Options options_of(const std::string& flags) {
    Options options;
    std::istringstream words(flags);
    for (std::string word; words >> word;) {
        options.add(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
    }
    return options;
}

inline LearnerSettings settings_of(const std::string& net, const std::string& flags = "",
                                   size_t threads = 2) {
    const Options options = options_of(flags);
    return parse_learner_settings({net, train::parse_optimiser_settings(options), threads}, options);
}

// Today's nnue-pytorch.
inline const std::string todays_recipe =
    "optimizer=rangerlite epsilon=1e-7 clip-norm=2 tb-remap-base=4000 use-fake-weight-quantization=true "
    "use-fake-act-quantization=true ";

}  // namespace plyline::nnue
