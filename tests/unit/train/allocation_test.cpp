// Replaces the program's operator new, to count its calls.
#include <atomic>
#include <cstdlib>
#include <new>

#include "train/toy_family.h"

namespace {

std::atomic<size_t> allocations = 0;

}  // namespace

[[gnu::noinline]] void* operator new(size_t bytes) {
    ++allocations;
    if (void* memory = std::malloc(bytes)) {
        return memory;
    }
    throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
    std::free(memory);
}

namespace plyline::train {
namespace {

TEST(TrainingLoop, AnOrdinaryStepAllocatesNothingEvenIfItIsLogged) {
    size_t after_first = 0;
    size_t before_last = 0;
    const auto count = [&](uint64_t batches) { (batches == 1 ? after_first : before_last) = allocations; };
    ToyRun().train("--steps 500 --log-every 10 --validate set", {.on_request = count});
    EXPECT_GT(after_first, 0);
    EXPECT_EQ(before_last, after_first);
}

}  // namespace
}  // namespace plyline::train
