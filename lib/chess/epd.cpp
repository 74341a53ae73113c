#include "chess/epd.h"

#include <array>

#include <fmt/format.h>

#include "chess/fen.h"
#include "core/text.h"

namespace plyline::chess {
namespace {

constexpr size_t kPositionFields = 4;

bool looks_like_counter(std::string_view word) {
    return word.starts_with('-') || (!word.empty() && word.front() >= '0' && word.front() <= '9');
}

struct EpdLine {
    std::string_view fen;  // With the counters, if it has them.
    std::string_view position;
    std::array<std::string_view, 2> counters = {"0", "1"};
    std::vector<EpdOperation> operations;
};

// Removes the FEN from the start of a line's first item.
void take_epd_fen(std::string_view& item, EpdLine& line) {
    const std::string_view whole = item;
    for (size_t field = 0; field < kPositionFields; ++field) {
        take_word(item);
    }
    line.position = whole.substr(0, whole.size() - item.size());
    for (std::string_view& counter : line.counters) {
        std::string_view rest = item;
        if (const std::string_view word = take_word(rest); looks_like_counter(word)) {
            counter = word;
            item = rest;
        }
    }
    line.fen = whole.substr(0, whole.size() - item.size());
}

EpdLine split_epd_line(std::string_view text) {
    EpdLine line;
    for (bool is_first = true, has_more = true; has_more; is_first = false) {
        std::string_view item;
        has_more = take_unquoted(text, ';', item);
        if (is_first) {
            take_epd_fen(item, line);
        }
        if (const std::string_view opcode = take_word(item); !opcode.empty()) {
            line.operations.push_back({opcode, trim(item)});
        }
    }
    return line;
}

}  // namespace

std::vector<EpdOperation> epd_operations(std::string_view line) {
    return split_epd_line(line).operations;
}

Position parse_epd(std::string_view text) {
    EpdLine line = split_epd_line(text);
    bool has_counter_operation = false;
    for (const auto& [opcode, operands] : line.operations) {
        if ((opcode == "hmvc" || opcode == "fmvn") && split_words(operands).size() == 1) {
            line.counters[opcode == "hmvc" ? 0 : 1] = operands;
            has_counter_operation = true;
        }
    }
    // A FEN with too few fields must not take the counters for them.
    if (!has_counter_operation || split_words(line.position).size() < kPositionFields) {
        return parse_fen(line.fen);
    }
    return parse_fen(fmt::format("{} {} {}", line.position, line.counters[0], line.counters[1]));
}

}  // namespace plyline::chess
