#include "train/torch/threads.h"

#include <pthread.h>
#include <unistd.h>

#include <filesystem>
#include <vector>

#include <ATen/Parallel.h>
#include <ATen/ops/ones.h>
#include <fmt/format.h>

#include "core/page_buffer.h"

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

}  // namespace plyline::train
