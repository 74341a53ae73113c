// Small operations on ASCII and UTF-8 text.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace plyline {

// Whether a byte cannot be part of white space.
constexpr bool is_visible_ascii(char letter) {
    return static_cast<signed char>(letter) > ' ';
}

// Each drops white space, no-break spaces included.
std::string_view trim_front(std::string_view text);
std::string_view trim_back(std::string_view text);
inline std::string_view trim(std::string_view text) {
    const bool is_bare = text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()));
    return is_bare ? text : trim_back(trim_front(text));
}

// Removes the first word, and the white space before it. The word is empty if there is none.
std::string_view take_word(std::string_view& text);

// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

// Removes the text up to the first separator outside double quotes, and that separator. False if the piece
// runs to the end.
bool take_unquoted(std::string_view& text, char separator, std::string_view& piece);

// The pieces between runs of white space.
std::vector<std::string_view> split_words(std::string_view text);

std::string to_lower(std::string_view text);

// Someone else's text made fit for a one-line message: in quotes, control bytes escaped, cut if long.
std::string quote(std::string_view text);

// "; did you mean X?" for the candidate nearest to a misspelt word, or nothing if none is near.
std::string suggest_nearest(std::string_view word, std::span<const std::string> candidates,
                            std::string_view prefix = "");

}  // namespace plyline
