// How an NNUE's recipe changes with the amount of data.
#pragma once

#include "nnue/description/shape.h"
#include "train/net_catalogue.h"

namespace plyline::nnue {

train::DataFit fit_to_data(const Shape& shape, double positions);

}  // namespace plyline::nnue
