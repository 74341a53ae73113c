// Integers stored in bytes of a stated order, at any alignment, and bytes seen as text.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

namespace plyline {

static_assert(std::endian::native == std::endian::little, "tensors are written as they lie in memory");

template <typename Value>
Value load_little(const std::byte* bytes) {
    Value value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

template <typename Value>
void store_little(std::byte* bytes, Value value) {
    std::memcpy(bytes, &value, sizeof value);
}

template <typename Value>
Value swap_bytes(Value value) {
    if constexpr (sizeof(Value) == 2) {
        return static_cast<Value>(__builtin_bswap16(value));
    } else if constexpr (sizeof(Value) == 4) {
        return static_cast<Value>(__builtin_bswap32(value));
    } else {
        static_assert(sizeof(Value) == 8);
        return static_cast<Value>(__builtin_bswap64(value));
    }
}

template <typename Value>
Value load_big(const std::byte* bytes) {
    return swap_bytes(load_little<Value>(bytes));
}

template <typename Value>
void store_big(std::byte* bytes, Value value) {
    store_little(bytes, swap_bytes(value));
}

inline std::string_view as_text(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

constexpr size_t divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr size_t round_up(size_t value, size_t multiple) {
    return divide_up(value, multiple) * multiple;
}

}  // namespace plyline
