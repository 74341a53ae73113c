#include "core/text.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/edit_distance.h"
#include "core/utf8.h"

namespace plyline {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool is_ascii_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

// The bytes of white space that `text` starts with: one character's worth, or 0.
size_t leading_space(std::string_view text) {
    if (!text.empty() && is_ascii_space(text.front())) {
        return 1;
    }
    return text.starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : 0;
}

}  // namespace

std::string_view trim_front(std::string_view text) {
    while (const size_t space = leading_space(text)) {
        text.remove_prefix(space);
    }
    return text;
}

std::string_view trim_back(std::string_view text) {
    while (!text.empty()) {
        if (is_ascii_space(text.back())) {
            text.remove_suffix(1);
        } else if (text.ends_with(kNoBreakSpace)) {
            text.remove_suffix(kNoBreakSpace.size());
        } else {
            break;
        }
    }
    return text;
}

std::string_view take_any_word(std::string_view& text) {
    const std::string_view rest = trim_front(text);
    size_t length = count_visible(rest);
    while (length < rest.size() && leading_space(rest.substr(length)) == 0) {
        ++length;
    }
    text = rest.substr(length);
    return rest.substr(0, length);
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

bool take_unquoted(std::string_view& text, char separator, std::string_view& piece) {
    size_t end = text.find(separator);
    for (size_t from = 0; end != std::string_view::npos;) {
        const size_t opening = text.substr(0, end).find('"', from);
        if (opening == std::string_view::npos) {
            piece = text.substr(0, end);
            text.remove_prefix(end + 1);
            return true;
        }
        from = std::min(text.find('"', opening + 1), text.size() - 1) + 1;
        end = from > end ? text.find(separator, from) : end;
    }
    piece = std::exchange(text, {});
    return false;
}

std::vector<std::string_view> split_words(std::string_view text) {
    std::vector<std::string_view> words;
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
        words.push_back(word);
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
    for (const char letter : to_utf8(text.substr(0, kLongest))) {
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
