#include "chess/epd.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "chess/fen.h"
#include "core/text.h"

namespace plyline::chess {
namespace {

// The pieces between semicolons that stand outside quotes. There is at least one.
std::vector<std::string_view> split_epd_items(std::string_view line) {
    std::vector<std::string_view> items;
    bool is_quoted = false;
    size_t begin = 0;
    for (size_t at = 0; at < line.size(); ++at) {
        if (line[at] == '"') {
            is_quoted = !is_quoted;
        } else if (line[at] == ';' && !is_quoted) {
            items.push_back(line.substr(begin, at - begin));
            begin = at + 1;
        }
    }
    items.push_back(line.substr(begin));
    return items;
}

bool looks_like_counter(std::string_view word) {
    return word.front() == '-' || (word.front() >= '0' && word.front() <= '9');
}

constexpr size_t kPositionFields = 4;

// How many of a line's first words are the position's fields and its counters.
size_t count_fen_words(const std::vector<std::string_view>& words) {
    size_t count = kPositionFields;
    while (count < std::min(words.size(), kPositionFields + 2) && looks_like_counter(words[count])) {
        ++count;
    }
    return count;
}

}  // namespace

std::vector<EpdOperation> epd_operations(std::string_view line) {
    std::vector<EpdOperation> operations;
    bool is_first = true;
    for (const std::string_view item : split_epd_items(trim(line))) {
        const std::vector<std::string_view> words = split_words(item);
        const size_t opcode = std::exchange(is_first, false) ? count_fen_words(words) : 0;
        if (opcode < words.size()) {
            operations.push_back({words[opcode], trim(item.substr(words[opcode].end() - item.begin()))});
        }
    }
    return operations;
}

Position parse_epd(std::string_view line) {
    const std::string_view start = split_epd_items(trim(line)).front();
    const std::vector<std::string_view> first = split_words(start);
    if (first.size() < kPositionFields) {
        return parse_fen(start);
    }
    std::array<std::string_view, 2> counters = {"0", "1"};
    std::ranges::copy(std::span(first).first(count_fen_words(first)).subspan(kPositionFields),
                      counters.begin());
    for (const auto& [opcode, operands] : epd_operations(line)) {
        if ((opcode == "hmvc" || opcode == "fmvn") && split_words(operands).size() == 1) {
            counters[opcode == "hmvc" ? 0 : 1] = operands;
        }
    }
    return parse_fen(
        fmt::format("{} {} {} {} {} {}", first[0], first[1], first[2], first[3], counters[0], counters[1]));
}

}  // namespace plyline::chess
