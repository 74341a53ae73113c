#include "chess/pgn_game.h"

#include <algorithm>

namespace plyline::chess {

std::optional<PgnResult> parse_pgn_result(std::string_view text) {
    // Word processors turn the hyphen into an en dash and the half into one character.
    if (text == "1-0" || text == "1\u20130") {
        return PgnResult::white_won;
    }
    if (text == "0-1" || text == "0\u20131") {
        return PgnResult::black_won;
    }
    if (text == "1/2-1/2" || text == "1/2" || text == "=-=" || text == "0.5-0.5" || text == "1/2\u20131/2" ||
        text == "\u00BD-\u00BD" || text == "\u00BD\u2013\u00BD" || text == "\xBD-\xBD") {
        return PgnResult::drawn;
    }
    if (text == "*") {
        return PgnResult::unfinished;
    }
    return std::nullopt;
}

void PgnTags::add(std::string_view name, std::string_view value) {
    const size_t end = text_used_ + name.size() + value.size();
    if (end > text_.size()) {
        text_.resize(2 * end);
    }
    std::ranges::copy(value, std::ranges::copy(name, text_.data() + text_used_).out);
    entries_.push_back({text_used_, name.size(), value.size()});
    text_used_ = end;
    name_bits_ |= name_bit(name);
}

void PgnTags::clear() {
    text_used_ = 0;
    entries_.clear();
    name_bits_ = 0;
}

std::optional<PgnResult> PgnGame::result() const {
    const std::optional<std::string_view> tag = tags.find("Result");
    return tag ? parse_pgn_result(*tag) : final_token;
}

bool PgnGame::has_conflicting_results() const {
    const std::optional<PgnResult> stated = result();
    return stated && final_token && *stated != *final_token;
}

}  // namespace plyline::chess
