// Signed LEB128: seven bits a byte, the lowest first, with the top bit set in every byte but a number's last.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/bytes.h"

namespace plyline::nnue {

// The most bytes that a number of this type takes.
template <typename Integer>
inline constexpr size_t kLongestLeb128 = (8 * sizeof(Integer) + 6) / 7;

// In its shortest form, which is the one that Stockfish and its trainer write.
inline void append_leb128(int32_t value, std::string& bytes) {
    for (; value < -0x40 || value >= 0x40; value >>= 7) {
        bytes.push_back(static_cast<char>(value | 0x80));
    }
    bytes.push_back(static_cast<char>(value & 0x7F));
}

// A float is stored as its bits, without a sign.
inline void append_leb128(float value, std::string& bytes) {
    auto bits = std::bit_cast<uint32_t>(value);
    for (; bits >= 0x80; bits >>= 7) {
        bytes.push_back(static_cast<char>(bits | 0x80));
    }
    bytes.push_back(static_cast<char>(bits));
}

// Removes a number from the front of `bytes`. Nothing if it is truncated or too large for the type.
template <typename Integer>
std::optional<Integer> take_leb128(std::span<const std::byte>& bytes) {
    int64_t value = 0;
    for (size_t index = 0; index < kLongestLeb128<Integer> && index < bytes.size(); ++index) {
        const auto byte = static_cast<int64_t>(bytes[index]);
        if (byte >= 0x80) {
            value |= (byte & 0x7F) << (7 * index);
            continue;
        }
        constexpr bool kIsFloat = std::is_floating_point_v<Integer>;
        value |= (kIsFloat ? byte : (byte ^ 0x40) - 0x40) << (7 * index);  // Bit 6 is the sign.
        bytes = bytes.subspan(index + 1);
        const auto narrow = static_cast<std::conditional_t<kIsFloat, uint32_t, Integer>>(value);
        if (narrow != value) {
            break;
        }
        return std::bit_cast<Integer>(narrow);
    }
    return std::nullopt;
}

// The same for many, of 16 bits or more. False if one fails.
template <typename Integer>
bool take_leb128s(std::span<const std::byte>& bytes, std::span<Integer> values) {
    constexpr size_t kAtOnce = sizeof(uint64_t);
    while (!values.empty()) {
        const bool has_room = std::min(bytes.size(), values.size()) >= kAtOnce;
        const uint64_t eight = has_room ? load_little<uint64_t>(bytes.data()) : UINT64_MAX;
        const uint64_t marks = eight & 0x8080808080808080;
        if ((marks & marks << 8) != 0) {
            const std::optional<Integer> value = take_leb128<Integer>(bytes);
            if (!value) {
                return false;
            }
            values.front() = *value;
            values = values.subspan(1);
            continue;
        }
        // Nearly all weights take one byte or two, in an order that no branch could guess. Each byte is
        // stored as if it ended a number.
        size_t count = 0;
        int32_t before = 0;
#pragma GCC unroll 8
        for (size_t index = 0; index < kAtOnce; ++index) {
            const auto byte = static_cast<int32_t>(eight >> 8 * index & 0xFF);
            values[count] =
                static_cast<Integer>((byte << 25 | (before & 0x7F) << 18) >> (25 - 7 * (before >> 7)));
            count += static_cast<size_t>(byte < 0x80);
            before = byte;
        }
        bytes = bytes.subspan(kAtOnce - (marks >> 63));
        values = values.subspan(count);
    }
    return true;
}

}  // namespace plyline::nnue
