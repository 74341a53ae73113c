#include "match/uci_text.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/numbers.h"
#include "core/text.h"

namespace plyline::match {
namespace {

constexpr int64_t kLargestScore = 1'000'000'000;

std::optional<Score> take_score(std::string_view& fields) {
    const std::string_view unit = take_word(fields);
    const std::optional<int64_t> value = parse_integer(take_word(fields));
    if (!value || *value <= -kLargestScore || *value >= kLargestScore) {
        return std::nullopt;
    }
    if (unit == "cp") {
        return Score{Score::Unit::centipawns, *value};
    }
    if (unit == "mate" && *value != 0) {
        return Score{Score::Unit::moves_to_mate, *value};
    }
    return std::nullopt;
}

// Takes the words before the next `keyword`, and that too.
std::string take_phrase(std::string_view& fields, std::string_view keyword) {
    std::string phrase;
    for (auto word = take_word(fields); !word.empty() && word != keyword; word = take_word(fields)) {
        phrase += phrase.empty() ? "" : " ";
        phrase += word;
    }
    return phrase;
}

}  // namespace

std::string_view take_word(std::string_view& text) {
    const auto is_blank = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
    const std::string_view::iterator begin = std::ranges::find_if_not(text, is_blank);
    const std::string_view::iterator end = std::find_if(begin, text.end(), is_blank);
    text = {end, text.end()};
    return {begin, end};
}

int64_t Score::centipawns() const {
    if (unit == Unit::centipawns) {
        return value;
    }
    return value > 0 ? kLargestScore : -kLargestScore;
}

InfoLine parse_info(std::string_view fields) {
    InfoLine line;
    const auto number = [&fields] { return parse_integer(take_word(fields)); };
    for (auto word = take_word(fields); !word.empty() && word != "string"; word = take_word(fields)) {
        if (word == "pv") {
            line.pv = fields;
            if (line.score) {
                break;
            }
        } else if (word == "depth") {
            line.depth = number();
        } else if (word == "nodes") {
            line.nodes = number();
        } else if (word == "time") {
            line.milliseconds = number();
        } else if (word == "seldepth") {
            line.seldepth = number().value_or(0);
        } else if (word == "nps") {
            line.nps = number().value_or(0);
        } else if (word == "hashfull") {
            line.hashfull = number().value_or(0);
        } else if (word == "tbhits") {
            line.tbhits = number().value_or(0);
        } else if (word == "multipv") {
            line.is_best_line = take_word(fields) == "1";
        } else if (word == "score") {
            line.score = take_score(fields);
        } else if (word == "lowerbound" || word == "upperbound") {
            line.is_exact = false;
        }
    }
    return line;
}

bool SearchSummary::add_info(const InfoLine& line) {
    nodes_ = line.nodes.value_or(nodes_);
    if (!line.score || !line.is_best_line || (!line.is_exact && is_exact_)) {
        return false;
    }
    score_ = line.score;
    is_exact_ = line.is_exact;
    depth_ = line.depth.value_or(depth_);
    return true;
}

void SearchSummary::negate_score() {
    if (score_) {
        score_->value = -score_->value;
    }
}

std::optional<std::string> OfferedOption::objection_to(std::string_view value) const {
    if ((type == "check" || type == "button") && value != "true" && value != "false") {
        return "true or false";
    }
    if (type == "spin" && least && most) {
        const std::optional<double> number = parse_real(value);
        if (!number || *number < static_cast<double>(*least) || *number > static_cast<double>(*most)) {
            return fmt::format("a number from {} to {}", *least, *most);
        }
    }
    if (!choices.empty() && std::ranges::find(choices, to_lower(value), to_lower) == choices.end()) {
        return fmt::format("one of {}", fmt::join(choices, ", "));
    }
    return std::nullopt;
}

OfferedOption parse_offered_option(std::string_view fields) {
    OfferedOption option;
    take_phrase(fields, "name");
    option.name = take_phrase(fields, "type");
    option.type = take_word(fields);
    if (option.type == "string") {
        take_phrase(fields, "default");
        option.default_value = trim(fields);
        return option;
    }
    if (option.type == "combo") {
        take_phrase(fields, "var");
        while (!trim(fields).empty()) {
            option.choices.push_back(take_phrase(fields, "var"));
        }
    }
    for (auto word = take_word(fields); !word.empty(); word = take_word(fields)) {
        if (word == "default") {
            option.default_value = take_word(fields);
        } else if (word == "min") {
            option.least = parse_integer(take_word(fields));
        } else if (word == "max") {
            option.most = parse_integer(take_word(fields));
        }
    }
    return option;
}

}  // namespace plyline::match
