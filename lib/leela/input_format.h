// lc0's ways of showing a position to a net, by the numbers that records and weight files carry.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace plyline::leela {

enum class InputFormat : uint8_t {
    classical = 1,
    castling_planes = 2,  // Castling rooks' squares, which serves Chess960.
    canonical = 3,        // And a symmetry, an en-passant plane, and history cut at irreversible moves.
    hectoplies = 4,       // And the rule-50 count in hundreds.
    repeats_only = 5,     // And only repeated positions in the history.
    hectoplies_armageddon = 132,  // These two also show who moves.
    repeats_only_armageddon = 133,
};

inline constexpr std::string_view kInputFormatNumbers = "1, 2, 3, 4, 5, 132 and 133";

constexpr int number_of(InputFormat format) {
    return static_cast<int>(format);
}

constexpr std::optional<InputFormat> input_format_numbered(uint64_t number) {
    if ((number >= 1 && number <= 5) || number == 132 || number == 133) {
        return static_cast<InputFormat>(number);
    }
    return std::nullopt;
}

constexpr bool is_canonical(InputFormat format) {
    return format >= InputFormat::canonical;
}
constexpr bool is_armageddon(InputFormat format) {
    return format >= InputFormat::hectoplies_armageddon;
}
constexpr bool keeps_repeats_only(InputFormat format) {
    return format == InputFormat::repeats_only || format == InputFormat::repeats_only_armageddon;
}

// Below format 4 the engine feeds the rule-50 count itself while trainers feed count / 99, so an exporter
// divides that plane's weights by 99.
enum class Rule50Scale { trainer, engine };

constexpr float rule50_divisor(InputFormat format, Rule50Scale scale) {
    if (format >= InputFormat::hectoplies) {
        return 100;
    }
    return scale == Rule50Scale::trainer ? 99 : 1;
}

}  // namespace plyline::leela
