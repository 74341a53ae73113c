// How chunk-label reaches Leela's records.
#pragma once

#include "datagen/label/labelling.h"

namespace plyline::leela {

const datagen::RecordRescorer& rescorer();

}  // namespace plyline::leela
