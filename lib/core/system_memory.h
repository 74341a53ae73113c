// How much memory the machine has, and how much of it this process may still take.
#pragma once

#include <cstdint>
#include <string_view>

namespace plyline {

// In bytes, by its label in /proc/meminfo, such as "MemTotal:". 0 if there is none.
uint64_t memory_figure(std::string_view label);

// Without swapping, and within the limits of the process's cgroups, such as a container's or a Slurm job's.
uint64_t available_memory();

}  // namespace plyline
