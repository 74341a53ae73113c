// Signed LEB128: seven bits a byte, the lowest first, with the top bit set in every byte but a number's last.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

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
        return narrow == value ? std::optional(std::bit_cast<Integer>(narrow)) : std::nullopt;
    }
    return std::nullopt;
}

}  // namespace plyline::nnue
