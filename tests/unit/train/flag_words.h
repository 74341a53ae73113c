// Options and an optimiser's settings, from words such as "optimizer=adam clip-norm=2".
#pragma once

#include "core/text.h"
#include "train/optim/optimiser.h"

namespace plyline {

inline Options options_from(std::string_view flags) {
    Options options;
    for (const std::string_view word : split_words(flags)) {
        options.add(std::string(word.substr(0, word.find('='))),
                    std::string(word.substr(word.find('=') + 1)));
    }
    return options;
}

inline train::OptimiserSettings optimiser_of(std::string_view flags) {
    return train::parse_optimiser_settings(options_from(flags));
}

}  // namespace plyline
