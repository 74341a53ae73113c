// The checksum that ends a Syzygy table: CityHash128 of the CityHashCrc256 of each 16 MiB, in CityHash 1.0.
#pragma once

#include <array>
#include <cstdint>

#include "core/input_file.h"

namespace plyline::syzygy {

using TableChecksum = std::array<uint64_t, 2>;

// Up to here, the outer hash takes its path for short inputs.
inline constexpr uint64_t kMostBytesSummed = uint64_t{64} << 20;

// Of the file's first `length` bytes, from 1 to kMostBytesSummed.
TableChecksum table_checksum(const InputFile& file, uint64_t length);

}  // namespace plyline::syzygy
