// The Leela family's nets and their recipe.
#pragma once

#include "train/net_catalogue.h"

namespace plyline::leela {

const train::NetCatalogue& catalogue();

}  // namespace plyline::leela
