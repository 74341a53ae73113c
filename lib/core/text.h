// Small operations on ASCII and UTF-8 text.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace plyline {

// Drops white space, no-break spaces included, from both ends.
std::string_view trim(std::string_view text);

// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

// The pieces between runs of white space.
std::vector<std::string_view> split_words(std::string_view text);

std::string to_lower(std::string_view text);

// Someone else's text made fit for a one-line message: in quotes, control bytes escaped, cut if long.
std::string quote(std::string_view text);

// "; did you mean X?" for the candidate nearest to a misspelt word, or nothing if none is near.
std::string suggest_nearest(std::string_view word, std::span<const std::string> candidates,
                            std::string_view prefix = "");

}  // namespace plyline
