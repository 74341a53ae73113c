// The members of a zip archive in a regular file, read by libarchive in any order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/input_file.h"

namespace plyline::train {

// Their sizes, by name. Both functions throw Error, with the cause alone.
std::map<std::string, uint64_t> list_zip(const InputFile& file);

std::vector<std::byte> read_zip_member(const InputFile& file, const std::string& name);

}  // namespace plyline::train
