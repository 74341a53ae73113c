// A large zeroed array on huge pages where the system has them. Pages cost nothing until first touched.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace plyline {

struct PageReleaser {
    size_t bytes;
    void operator()(void* pages) const;
};

std::unique_ptr<void, PageReleaser> allocate_pages(size_t bytes);

template <typename Item>
class PageBuffer {
    static_assert(std::is_trivially_copyable_v<Item>);

public:
    PageBuffer() = default;
    explicit PageBuffer(size_t size) : pages_(allocate_pages(size * sizeof(Item))), size_(size) {}

    size_t size() const { return pages_ ? size_ : 0; }
    Item* data() { return static_cast<Item*>(pages_.get()); }
    const Item* data() const { return static_cast<const Item*>(pages_.get()); }
    Item& operator[](size_t index) { return data()[index]; }
    const Item& operator[](size_t index) const { return data()[index]; }
    std::span<Item> span() { return {data(), size()}; }
    std::span<const Item> span() const { return {data(), size()}; }

private:
    std::unique_ptr<void, PageReleaser> pages_;
    size_t size_ = 0;
};

}  // namespace plyline
