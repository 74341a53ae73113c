// libtorch's threads on the CPU.
#pragma once

#include <cstddef>

namespace plyline::train {

// Call before libtorch computes anything, so that nothing stays in /dev/shm. use_threads() and
// use_device() do.
void start_openmp();

// For the calling thread's operations. Throws std::bad_alloc if there is no room for so many.
void use_threads(size_t threads);

}  // namespace plyline::train
