// libtorch's threads and memory on the CPU.
#pragma once

#include <cstddef>
#include <functional>

namespace plyline::train {

// Call before libtorch computes anything, so that nothing stays in /dev/shm. use_threads() and
// use_device() do.
void start_openmp();

// For the calling thread's operations. Throws std::bad_alloc if there is no room for so many.
void use_threads(size_t threads);

// Every pass allocates the same large tensors. Returned to the system, they would be faulted in anew.
void keep_freed_memory();

// That parallel_for() would use: one if this is already a part of its work.
size_t free_threads();

// Calls work(0) to work(count - 1) on those threads, which treat subnormals as zero meanwhile.
void parallel_for(size_t count, const std::function<void(size_t)>& work);

}  // namespace plyline::train
