// Binds each thread of play, and so the engines that it starts, to processors of its own.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace plyline::match {

// "3,5,7-11".
std::optional<std::vector<int>> parse_cpu_list(std::string_view text);

// `wanted`, or if that is empty all that we may use, with one of every core before any core's second. Throws
// UsageError for one that we may not use.
std::vector<int> usable_cpus(const std::vector<int>& wanted);

void bind_this_thread(std::span<const int> cpus);

}  // namespace plyline::match
