#include "core/page_buffer.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

#include "core/bytes.h"

namespace plyline {

void PageReleaser::operator()(void* pages) const {
    munmap(pages, bytes);
}

std::unique_ptr<void, PageReleaser> allocate_pages(size_t bytes) {
    constexpr size_t kHugePage = size_t{2} << 20;
    if (bytes == 0) {
        return nullptr;
    }
    const bool wants_huge_pages = bytes >= kHugePage / 4;
    const size_t kept = wants_huge_pages ? round_up(bytes, kHugePage) : bytes;
    const size_t slack = wants_huge_pages ? kHugePage : 0;
    void* mapped = mmap(nullptr, kept + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        throw std::bad_alloc();
    }
    auto* start = static_cast<std::byte*>(mapped);
    if (wants_huge_pages) {
        // Only an aligned range can be a huge page, so give back what lies around one.
        const auto address = reinterpret_cast<uintptr_t>(start);
        const size_t before = round_up(address, kHugePage) - address;
        if (before > 0) {
            munmap(start, before);
        }
        start += before;
        munmap(start + kept, slack - before);
        madvise(start, kept, MADV_HUGEPAGE);
    }
    return {start, PageReleaser{kept}};
}

}  // namespace plyline
