// Making UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace plyline {

inline constexpr size_t kLongestUtf8 = 4;

// Returns the number of bytes written.
size_t encode_utf8(char32_t code, char* output);

// The text itself if it is well-formed UTF-8. Otherwise it is taken as Windows-1252, which covers Latin-1.
std::string to_utf8(std::string_view text);

// Anyone's text as UTF-8 that is safe to show, with "?" for each character that would steer a terminal or
// turn the direction of writing.
std::string displayable(std::string_view text);

}  // namespace plyline
