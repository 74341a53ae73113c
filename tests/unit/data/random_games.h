// Seeded semi-random legal games with material scores, and shorthands for writing and reading entries.
#pragma once

#include <string>
#include <vector>

#include "data/sample.h"

namespace plyline::data {

// Whole games, until there are at least so many entries.
std::vector<Entry> random_games(size_t entries, uint64_t seed);

// Every special move is near at hand.
inline constexpr std::string_view kLivelyStart = "r3k2r/2pp1p2/1P6/4P3/3p4/6p1/2P1PP2/R3K2R w KQkq - 0 1";

// Short games of wholly random moves, scores and results.
std::vector<Entry> wild_games(size_t games, uint64_t seed = 7, std::string_view start = kLivelyStart);

// In the format that the path's name or content tells. Writing returns the losses.
std::vector<std::string> write_entries(const std::string& path, const std::vector<Entry>& entries);
std::vector<Entry> read_entries(const std::string& path);

// A file as a stream reads it, and as a conversion does.
std::vector<Sample> samples_by_blocks(const std::string& path);
std::vector<Sample> samples_by_entries(const std::string& path);

}  // namespace plyline::data
