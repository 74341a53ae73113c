#include "train/torch/threads.h"

#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <climits>
#include <filesystem>
#include <vector>

#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/ones.h>
#include <fmt/format.h>

#include "core/page_buffer.h"
#include "core/subnormals.h"

namespace plyline::train {
namespace {

// Throws std::bad_alloc. Trial threads would not do: the C library keeps their stacks.
void check_room_for_stacks(size_t count) {
    pthread_attr_t defaults;
    size_t stack_bytes = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &stack_bytes);
    pthread_attr_destroy(&defaults);
    std::vector<PageBuffer<std::byte>> stacks(count);
    for (PageBuffer<std::byte>& stack : stacks) {
        stack = PageBuffer<std::byte>(stack_bytes);
    }
}

}  // namespace

// LLVM's OpenMP makes a file in /dev/shm as it starts, only to notice a second copy of itself in the process,
// and no setting turns that off. Where /dev/shm is full, writing the file would raise SIGBUS; a folder of the
// same name sends OpenMP to /tmp instead.
void start_openmp() {
    namespace fs = std::filesystem;
    const std::string name = fmt::format("__KMP_REGISTERED_LIB_{}_{}", getpid(), getuid());
    std::error_code ignored;
    if (fs::space("/dev/shm", ignored).available == 0) {
        fs::create_directory("/dev/shm/" + name, ignored);
    }
    at::in_parallel_region();  // Starts it, without any threads.
    // A killed process would leave it behind.
    fs::remove("/dev/shm/" + name, ignored);
    fs::remove("/tmp/" + name, ignored);
}

// OpenMP aborts if it cannot start a thread. So its threads start here, as soon as there is known to be room.
void use_threads(size_t threads) {
    constexpr size_t kValuesToOccupyAThread = size_t{1} << 16;
    start_openmp();
    // libtorch keeps a second pool beside OpenMP's.
    check_room_for_stacks(threads > 1 ? 2 * threads : 0);
    at::set_num_threads(static_cast<int>(threads));
    at::ones({static_cast<int64_t>(threads * kValuesToOccupyAThread)}, at::kByte);
}

void keep_freed_memory() {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

size_t free_threads() {
    return at::in_parallel_region() ? 1 : at::get_num_threads();
}

// at::parallel_for is a template, which is parallel only if we are compiled for libtorch's own OpenMP. This
// iterator's loop is compiled into libtorch.
void parallel_for(size_t count, const std::function<void(size_t)>& work) {
    if (count == 1) {
        const FlushSubnormals flush;
        work(0);
        return;
    }
    const at::Tensor numbers = at::arange(static_cast<int64_t>(count), at::kLong);
    at::TensorIteratorConfig().add_const_input(numbers).build().for_each(
        [&](char** data, const int64_t* strides, int64_t size, int64_t /*rows*/) {
            const FlushSubnormals flush;
            for (int64_t index = 0; index < size; ++index) {
                work(*reinterpret_cast<const size_t*>(data[0] + index * strides[0]));
            }
        },
        /*grain_size=*/1);
}

}  // namespace plyline::train
