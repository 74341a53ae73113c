#include "stream/shared_memory.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <utility>

#include <boost/interprocess/mapped_region.hpp>

#include "core/error.h"
#include "core/numbers.h"

namespace plyline::stream {
namespace {

namespace interprocess = boost::interprocess;

// Boost's MemoryMappable concept, for a descriptor.
struct MappableDescriptor {
    int number;

    interprocess::mapping_handle_t get_mapping_handle() const { return {number, false}; }
};

}  // namespace

Descriptor create_shared_memory(size_t bytes) {
    Descriptor memory(memfd_create("plyline-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!memory || ftruncate(memory.get(), static_cast<off_t>(bytes)) != 0 ||
        fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        throw_system_error("shared memory", "cannot create");
    }
    return memory;
}

Mapping::Mapping(const Descriptor& memory, size_t bytes) {
    const int seals = fcntl(memory.get(), F_GET_SEALS);
    struct stat status = {};
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(memory.get(), &status) != 0 ||
        std::cmp_not_equal(status.st_size, bytes)) {
        throw Error("shared memory: not sealed at the agreed size of {} bytes", bytes);
    }
    try {
        region_ = std::make_unique<interprocess::mapped_region>(MappableDescriptor{memory.get()},
                                                                interprocess::read_write, 0, bytes);
    } catch (const interprocess::interprocess_exception& error) {
        throw Error("shared memory: cannot map {}: {}", format_bytes(bytes), error.what());
    }
    bytes_ = {static_cast<std::byte*>(region_->get_address()), bytes};
}

Mapping::Mapping(Mapping&& other) noexcept = default;
Mapping::~Mapping() = default;

SharedWord::SharedWord(const Mapping& mapping, size_t offset)
    : word_(reinterpret_cast<uint32_t*>(&mapping.bytes()[offset])) {}

// std::atomic's own wait and notify use a private futex, which does not reach another process.
void SharedWord::increment() const {
    std::atomic_ref(*word_).fetch_add(1);
    syscall(SYS_futex, word_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

void SharedWord::sleep(uint32_t seen, std::chrono::milliseconds most) const {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(most);
    const timespec timeout = {seconds.count(), std::chrono::nanoseconds(most - seconds).count()};
    syscall(SYS_futex, word_, FUTEX_WAIT, seen, &timeout, nullptr, 0);
}

}  // namespace plyline::stream
