// The flags that choose filters, under the names that nnue-pytorch and viriformat give them.
#pragma once

#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "data/filter_settings.h"

namespace plyline::data {

std::vector<Flag> filter_flags();

// The recipe that --filters names, or else `usual`, as changed by the other flags. `nets` is the net's own,
// if a net is known.
FilterRecipe read_filter_flags(const Options& options, const FilterRecipe& usual,
                               const std::optional<FilterRecipe>& nets);

}  // namespace plyline::data
