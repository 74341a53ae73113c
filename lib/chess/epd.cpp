#include "chess/epd.h"

#include <array>
#include <string>
#include <vector>

#include "chess/fen.h"
#include "core/error.h"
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

}  // namespace

Position parse_epd(std::string_view line) {
    constexpr size_t kPositionFields = 4;
    const std::vector<std::string_view> items = split_epd_items(trim(line));
    const std::vector<std::string_view> first = split_words(items.front());
    if (first.size() < kPositionFields) {
        return parse_fen(items.front());
    }

    std::array<std::string_view, 2> counters = {"0", "1"};
    size_t next = kPositionFields;
    for (std::string_view& counter : counters) {
        if (next < first.size() && looks_like_counter(first[next])) {
            counter = first[next++];
        }
    }
    for (size_t item = 0; item < items.size(); ++item) {
        const std::vector<std::string_view> words = split_words(items[item]);
        const size_t opcode = item == 0 ? next : 0;
        if (words.size() == opcode + 2 && (words[opcode] == "hmvc" || words[opcode] == "fmvn")) {
            counters[words[opcode] == "hmvc" ? 0 : 1] = words[opcode + 1];
        }
    }
    return parse_fen(
        fmt::format("{} {} {} {} {} {}", first[0], first[1], first[2], first[3], counters[0], counters[1]));
}

}  // namespace plyline::chess
