#include "data/score_comment.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/numbers.h"
#include "data/evaluation.h"

namespace plyline::data {
namespace {

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

// The rest of a comment. A line may be wrapped anywhere, so blanks are allowed between any two parts.
class CommentText {
public:
    explicit CommentText(std::string_view text) : rest_(text) {}

    std::string_view rest() const { return rest_; }
    bool starts_with_any(std::string_view letters) const {
        return !rest_.empty() && letters.find(rest_.front()) != std::string_view::npos;
    }
    bool starts_with_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

    // Whether there were any.
    bool skip_blanks() {
        const size_t size = rest_.size();
        while (take(" ") || take("\n") || take("\t") || take("\u00A0") || take("\xA0")) {
        }
        return rest_.size() < size;
    }

    bool take(std::string_view start) {
        const bool is_there = rest_.starts_with(start);
        rest_.remove_prefix(is_there ? start.size() : 0);
        return is_there;
    }

    // With the blanks on both sides, or else nothing at all.
    bool take_spaced(std::string_view start) {
        CommentText after = *this;
        after.skip_blanks();
        if (!after.take(start)) {
            return false;
        }
        after.skip_blanks();
        *this = after;
        return true;
    }

    std::string_view take_digits() {
        return take_first(static_cast<size_t>(std::ranges::find_if_not(rest_, is_digit) - rest_.begin()));
    }

    // 1, -1, or 0 if there is none. A word processor turns a minus into a dash.
    int take_sign() {
        if (take("+")) {
            return 1;
        }
        return take("-") || take("\u2212") || take("\u2013") ? -1 : 0;
    }

    // What is inside the brackets that the text starts with.
    std::string_view take_bracketed() {
        size_t end = 0;
        for (int depth = 0; end < rest_.size(); ++end) {
            depth += static_cast<int>(rest_[end] == '(' || rest_[end] == '[') -
                     static_cast<int>(rest_[end] == ')' || rest_[end] == ']');
            if (depth == 0) {
                break;
            }
        }
        return take_first(std::min(end + 1, rest_.size())).substr(1, end - 1);
    }

private:
    std::string_view take_first(size_t count) {
        const std::string_view first = rest_.substr(0, count);
        rest_.remove_prefix(count);
        return first;
    }

    std::string_view rest_;
};

// In "0,25/17" and "+0,25" the comma is a decimal one. In [%eval 0,25] it may come before the depth.
bool has_decimal_comma(CommentText text, bool may_be_bare) {
    const size_t digits = text.take(",") ? text.take_digits().size() : 0;
    return digits > 0 && (text.take_spaced("/") || (may_be_bare && digits == 2));
}

// Such as "+0.31", "-31", "+M5" or "#-4".
std::optional<WrittenScore> take_written_score(CommentText& text, bool may_have_bare_comma) {
    WrittenScore score;
    int sign = text.take_sign();
    text.skip_blanks();
    if (text.starts_with_any("M#")) {
        score.kind = text.take("M") || !text.take("#") ? WrittenScore::Kind::mate_with_m
                                                       : WrittenScore::Kind::mate_with_hash;
        sign = sign == 0 ? text.take_sign() : sign;
    }
    std::string digits(text.take_digits());
    CommentText fraction = text;
    if (!score.is_mate() &&
        (fraction.take(".") || (has_decimal_comma(text, may_have_bare_comma) && fraction.take(","))) &&
        fraction.starts_with_digit()) {
        const std::string_view decimals = fraction.take_digits();
        digits.append(".").append(decimals);
        score.kind = WrittenScore::Kind::decimal;
        score.decimals = decimals.size();
        text = fraction;
    }
    const std::optional<double> size = parse_real(digits);
    if (!size || (score.is_mate() && (*size == 0 || *size > kLongestMate))) {
        return std::nullopt;
    }
    score.number = sign < 0 ? -*size : *size;
    score.has_sign = sign != 0;
    return score;
}

// Not a month, such as the 05 of 2019/05, nor a year.
std::optional<int> take_depth(CommentText& text) {
    constexpr size_t kMostDigits = 3;
    const std::string_view digits = text.take_digits();
    if (digits.empty() || digits.size() > kMostDigits || (digits.size() > 1 && digits.front() == '0')) {
        return std::nullopt;
    }
    return static_cast<int>(*parse_integer(digits));
}

// OpenBench's " 17/28", the depth and the selective depth.
std::optional<int> take_two_depths(CommentText& text) {
    CommentText after = text;
    const std::optional<int> depth = after.skip_blanks() ? take_depth(after) : std::nullopt;
    if (!depth || !after.take_spaced("/") || !take_depth(after)) {
        return std::nullopt;
    }
    text = after;
    return depth;
}

// A program goes on with times and counts, with moves in brackets, or with a comma and how the game ended.
void describe_tail(CommentText text, WrittenScore& score) {
    const bool is_apart = text.skip_blanks();
    const bool is_full_stop = text.take(".") && !text.starts_with_digit();
    const bool is_data = text.starts_with_any(",;([\"'>") || (is_apart && text.starts_with_digit());
    score.is_followed_by_prose = !(text.rest().empty() || is_full_stop || is_data);
    const std::string_view time = text.rest().substr(0, text.rest().find_first_of(" \t\n,"));
    score.took_no_time = time.empty() || time == "0" || time == "0s";
}

std::optional<WrittenScore> take_players_score(CommentText text) {
    std::optional<WrittenScore> score = take_written_score(text, true);
    if (!score) {
        return std::nullopt;
    }
    if (text.take_spaced("/")) {
        score->depth = take_depth(text);
        if (!score->depth) {
            return std::nullopt;
        }
    } else if (score->kind == WrittenScore::Kind::integer) {
        return std::nullopt;
    } else {
        score->depth = take_two_depths(text);
    }
    describe_tail(text, *score);
    // A unit such as that of "+0.5s" makes it something else.
    const bool has_unit = !score->depth && score->is_followed_by_prose && !text.skip_blanks();
    return has_unit ? std::nullopt : score;
}

// What follows "KEY=".
std::optional<std::string_view> keyed_value(std::string_view comment, std::string_view key) {
    for (size_t at = comment.find(key); at != std::string_view::npos; at = comment.find(key, at + 1)) {
        if (at == 0 || CommentText(comment.substr(at - 1)).starts_with_any(", \t\n;")) {
            CommentText value(comment.substr(at + key.size()));
            value.skip_blanks();
            constexpr std::string_view kEnds = " \t\n,;";
            const std::string_view rest = value.rest();
            size_t end = rest.find_first_of(kEnds);
            if (end < rest.size() && has_decimal_comma(CommentText(rest.substr(end)), true)) {
                end = rest.find_first_of(kEnds, end + 1);
            }
            return rest.substr(0, end);
        }
    }
    return std::nullopt;
}

std::optional<WrittenScore> parse_integer_score(std::string_view word) {
    CommentText text(word);
    const std::optional<WrittenScore> score = take_written_score(text, true);
    return text.rest().empty() ? score : std::nullopt;
}

// What follows the comma of [%eval 1,40]. In [%eval 1,40,17] it is no depth.
void take_depth_or_decimals(CommentText text, WrittenScore& score) {
    CommentText after = text;
    const std::string_view digits = after.take_digits();
    score.depth = take_depth(text);
    if (score.kind == WrittenScore::Kind::integer && !digits.empty() && digits.size() <= 2) {
        const double fraction =
            static_cast<double>(parse_integer(digits).value_or(0)) / (digits.size() == 1 ? 10 : 100);
        score.if_comma_is_decimal = score.number + std::copysign(fraction, score.number);
        score.depth = after.take(",") && after.starts_with_digit() ? std::nullopt : score.depth;
    }
}

}  // namespace

std::optional<WrittenScore> find_eval_command(std::string_view comment) {
    for (size_t at = comment.find('['); at != std::string_view::npos; at = comment.find('[', at + 1)) {
        CommentText text(comment.substr(at + 1));
        if (!text.take_spaced("%") || !text.take_spaced("eval")) {
            continue;
        }
        std::optional<WrittenScore> score = take_written_score(text, false);
        if (score && text.take_spaced(",")) {
            take_depth_or_decimals(text, *score);
            return score;
        }
        if (score && text.take_spaced("/")) {
            score->depth = take_depth(text);
            return score;
        }
        return text.skip_blanks() || text.take("]") ? score : std::nullopt;
    }
    return std::nullopt;
}

std::optional<WrittenScore> find_scid_score(std::string_view comment) {
    for (size_t at = comment.find(':', 1); at != std::string_view::npos; at = comment.find(':', at + 1)) {
        CommentText text(comment.substr(at + 1));
        std::optional<WrittenScore> score =
            is_digit(comment[at - 1]) ? take_written_score(text, true) : std::nullopt;
        if (score && (score->is_mate() || (score->has_sign && score->decimals == 2))) {
            describe_tail(text, *score);
            return score->is_followed_by_prose ? std::nullopt : score;
        }
    }
    return std::nullopt;
}

std::optional<WrittenScore> find_tcec_score(std::string_view comment) {
    if (const auto value = keyed_value(comment, "wv=")) {
        return parse_integer_score(*value);
    }
    // The early seasons give book moves a score of 0, and write mates as about 327 pawns of either sign.
    constexpr int kLeastMateMark = 300;
    const auto value = keyed_value(comment, "ev=");
    if (!value || (keyed_value(comment, "d=") == "1" && keyed_value(comment, "mt=") == "00:00:00")) {
        return std::nullopt;
    }
    std::optional<WrittenScore> score = parse_integer_score(*value);
    if (score && score->is_mate()) {
        score->kind = WrittenScore::Kind::mate_with_hash;  // They count moves.
    }
    return score && std::abs(score->number) < kLeastMateMark ? score : std::nullopt;
}

std::optional<WrittenScore> find_players_score(std::string_view comment) {
    constexpr std::string_view kEndOfBook = "last book move";  // Fritz's.
    if (const size_t at = comment.find(kEndOfBook); at != std::string_view::npos) {
        comment.remove_prefix(at + kEndOfBook.size());
    }
    CommentText text(comment);
    std::optional<std::string_view> bracketed;
    while (true) {
        text.skip_blanks();
        if (text.starts_with_any("([")) {
            const std::string_view inside = text.take_bracketed();
            bracketed = inside.starts_with('%') || bracketed ? bracketed : inside;
        } else if (text.starts_with_any(",;:\"'<")) {
            text.take(text.rest().substr(0, 1));
        } else {
            break;
        }
    }
    std::optional<WrittenScore> score = take_players_score(text);
    if (score) {
        score->follows_moves = bracketed.has_value();
    } else if (bracketed && text.rest().empty()) {
        CommentText inside(*bracketed);
        inside.skip_blanks();
        return take_players_score(inside);
    }
    return score;
}

std::optional<WrittenScore> find_named_score(std::string_view comment) {
    const size_t colon = comment.find(':');
    if (colon == std::string_view::npos) {
        return std::nullopt;
    }
    CommentText text(comment.substr(colon + 1));
    text.skip_blanks();
    std::optional<WrittenScore> score = take_players_score(text);
    if (!score || !score->depth || score->kind == WrittenScore::Kind::integer) {
        return std::nullopt;
    }
    score->follows_name = true;
    return score;
}

}  // namespace plyline::data
