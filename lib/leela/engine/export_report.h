// What rounding to 16 bits has cost a Leela net.
#pragma once

#include <span>

#include "leela/engine/reading.h"
#include "train/net_formats.h"

namespace plyline::leela {

// The readings are of the same positions.
train::ExportReport report_export(const Shape& shape, std::span<const Reading> exact,
                                  std::span<const Reading> rounded);

}  // namespace plyline::leela
