#include "core/text.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/edit_distance.h"

namespace plyline {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n\v\f";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

// The bytes of white space that `text` starts with: one character's worth, or 0.
size_t leading_space(std::string_view text) {
    if (text.starts_with(kNoBreakSpace)) {
        return kNoBreakSpace.size();
    }
    return !text.empty() && kWhiteSpace.find(text.front()) != std::string_view::npos ? 1 : 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
    while (const size_t space = leading_space(text)) {
        text.remove_prefix(space);
    }
    while (!text.empty()) {
        if (text.ends_with(kNoBreakSpace)) {
            text.remove_suffix(kNoBreakSpace.size());
        } else if (kWhiteSpace.find(text.back()) != std::string_view::npos) {
            text.remove_suffix(1);
        } else {
            break;
        }
    }
    return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

std::vector<std::string_view> split_words(std::string_view text) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        size_t length = 0;
        while (length < text.size() && leading_space(text.substr(length)) == 0) {
            ++length;
        }
        if (length > 0) {
            words.push_back(text.substr(0, length));
        }
        text.remove_prefix(length + leading_space(text.substr(length)));
    }
    return words;
}

std::string to_lower(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') {
            letter = static_cast<char>(letter - 'A' + 'a');
        }
    }
    return lower;
}

std::string quote(std::string_view text) {
    constexpr size_t kLongest = 120;
    std::string quoted = "'";
    for (const char letter : text.substr(0, kLongest)) {
        const auto byte = static_cast<unsigned char>(letter);
        if (byte < ' ' || byte == 0x7F) {
            quoted += fmt::format("\\x{:02x}", byte);
        } else {
            quoted += letter;
        }
    }
    return quoted + (text.size() > kLongest ? "...'" : "'");
}

std::string suggest_nearest(std::string_view word, std::span<const std::string> candidates,
                            std::string_view prefix) {
    // Nobody mistypes anything longer, and a distance takes time in the product of the two lengths.
    constexpr size_t kLongestCompared = 256;
    if (word.size() > kLongestCompared) {
        return "";
    }
    const std::string lower = to_lower(word);
    const std::string* nearest = nullptr;
    // A candidate that the word abbreviates comes before any other.
    std::pair<bool, size_t> least = {true, std::max<size_t>(2, word.size() / 2) + 1};
    for (const std::string& candidate : candidates) {
        if (candidate.size() > kLongestCompared) {
            continue;
        }
        const bool is_abbreviated = word.size() >= 3 && candidate.starts_with(lower);
        const std::pair distance = {!is_abbreviated, edit_distance(lower, to_lower(candidate))};
        if (distance < least) {
            least = distance;
            nearest = &candidate;
        }
    }
    return nearest ? fmt::format("; did you mean {}{}?", prefix, *nearest) : "";
}

}  // namespace plyline
