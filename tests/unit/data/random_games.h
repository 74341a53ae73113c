// Seeded semi-random legal games with material scores, and shorthands for writing and reading entries.
#pragma once

#include <string>
#include <vector>

#include "data/entry.h"

namespace plyline::data {

// Whole games, until there are at least so many entries.
std::vector<Entry> random_games(size_t entries, uint64_t seed);

// In the format that the path's name or content tells. Writing returns the losses.
std::vector<std::string> write_entries(const std::string& path, const std::vector<Entry>& entries);
std::vector<Entry> read_entries(const std::string& path);

}  // namespace plyline::data
