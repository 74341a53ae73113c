// Small operations on ASCII and UTF-8 text.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.h"

namespace plyline {

// Whether a byte cannot be part of white space.
constexpr bool is_visible_ascii(char letter) {
    return static_cast<signed char>(letter) > ' ';
}

// Each drops white space, no-break spaces included.
std::string_view trim_front(std::string_view text);
std::string_view trim_back(std::string_view text);
inline std::string_view trim(std::string_view text) {
    text.remove_prefix(text.starts_with(' ') ? 1 : 0);
    text.remove_suffix(text.ends_with(' ') ? 1 : 0);
    const bool is_bare = text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()));
    return is_bare ? text : trim_back(trim_front(text));
}

// Whether a word that comes just before the text ends there.
inline bool is_between_words(std::string_view text) {
    return text.empty() || text.front() == ' ' || trim_front(text).size() < text.size();
}

// How many of the first bytes are visible ASCII. It looks at eight at a time.
inline size_t count_visible(std::string_view text) {
    constexpr uint64_t kOnes = 0x0101010101010101;
    size_t count = 0;
    for (; count + sizeof(uint64_t) <= text.size(); count += sizeof(uint64_t)) {
        const auto eight = load_little<uint64_t>(std::as_bytes(std::span(text)).data() + count);
        if (const uint64_t others = ((eight - '!' * kOnes) | eight) & 0x80 * kOnes; others != 0) {
            return count + std::countr_zero(others) / 8;
        }
    }
    while (count < text.size() && is_visible_ascii(text[count])) {
        ++count;
    }
    return count;
}

// These remove the first word, and the white space before it. The word is empty if there is none. The second
// has the usual case inline, since readers of text spend much of their time in it.
std::string_view take_any_word(std::string_view& text);
inline std::string_view take_word(std::string_view& text) {
    const size_t start = text.starts_with(' ') ? 1 : 0;
    const size_t end = start + count_visible(text.substr(start));
    if (end < text.size() && (end == start || text[end] != ' ')) {
        return take_any_word(text);
    }
    const std::string_view word = text.substr(start, end - start);
    text.remove_prefix(end);
    return word;
}

// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

// Removes the text up to the first separator outside double quotes, and that separator. False if the piece
// runs to the end.
bool take_unquoted(std::string_view& text, char separator, std::string_view& piece);

// The pieces between runs of white space.
std::vector<std::string_view> split_words(std::string_view text);

std::string to_lower(std::string_view text);

// Someone else's text made fit for a one-line message: valid UTF-8 in quotes, control bytes escaped, cut if
// long.
std::string quote(std::string_view text);

// "; did you mean X?" for the candidate nearest to a misspelt word, or nothing if none is near.
std::string suggest_nearest(std::string_view word, std::span<const std::string> candidates,
                            std::string_view prefix = "");

}  // namespace plyline
