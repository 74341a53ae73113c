// Tells whether the inputs of a long job are still those that it began with.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace plyline::datagen {

// Of their order, sizes and some of their bytes, but not of their names. No two pipes are alike.
uint64_t inputs_fingerprint(std::span<const std::string> paths);

}  // namespace plyline::datagen
