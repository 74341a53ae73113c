// The one way from a user's text to a number that must lie in a range.
#pragma once

#include <optional>
#include <string_view>
#include <type_traits>

#include "core/numbers.h"
#include "core/text.h"

namespace plyline {

// `Number` is uint64_t for a count such as 100M, int64_t or double. Blanks around the text are ignored.
// Nothing if it is no such number from `least` to `most`: the caller knows where it stood, and says so.
template <typename Number>
std::optional<Number> parse_in_range(std::string_view text, Number least, Number most) {
    const std::optional<Number> value = [&] {
        if constexpr (std::is_floating_point_v<Number>) {
            return parse_real(trim(text));
        } else if constexpr (std::is_signed_v<Number>) {
            return parse_integer(trim(text));
        } else {
            return parse_count(trim(text));
        }
    }();
    if (!value || *value < least || *value > most) {
        return std::nullopt;
    }
    // A copy of the whole optional would wait for its two stores.
    const Number number = *value;
    return number;
}

}  // namespace plyline
