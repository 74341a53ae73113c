// Leela's part of chunk-convert and chunk-stat.
#pragma once

#include "data/family_data.h"

namespace plyline::leela {

const data::FamilyData& family_data();

}  // namespace plyline::leela
