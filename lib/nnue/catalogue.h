// The NNUE family's nets and their recipes.
#pragma once

#include "train/net_catalogue.h"

namespace plyline::nnue {

const train::NetCatalogue& catalogue();

}  // namespace plyline::nnue
