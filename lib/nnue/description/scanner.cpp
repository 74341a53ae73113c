#include "nnue/description/scanner.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/ranges.h>

#include "core/numbers.h"
#include "core/text.h"

namespace plyline::nnue {
namespace {

bool is_letter(char letter) {
    return letter >= 'a' && letter <= 'z';
}
bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

// A dash between letters is part of a word, and so is that of a number's exponent. A character beyond ASCII
// stays whole, for the message.
size_t token_length(std::string_view text) {
    const auto is_foreign = [](char letter) { return static_cast<uint8_t>(letter) >= 0x80; };
    const auto is_inner = [&](size_t place) {
        const char letter = text[place];
        if (letter != '-' || place == 0 || place + 1 == text.size()) {
            return is_letter(letter) || is_digit(letter) || letter == '_' || letter == '.' ||
                   is_foreign(letter);
        }
        return is_digit(text.front()) ? text[place - 1] == 'e'
                                      : is_letter(text[place - 1]) && is_letter(text[place + 1]);
    };
    size_t length = 0;
    while (length < text.size() && is_inner(length)) {
        ++length;
    }
    return text.starts_with(">>") ? 2 : std::max<size_t>(length, 1);
}

std::optional<double> parse_literal(std::string_view token) {
    uint32_t bits = 0;
    if (const char* end = token.data() + token.size(); token.starts_with("0x")) {
        const auto result = std::from_chars(token.data() + 2, end, bits, 16);
        return result.ptr == end && result.ec == std::errc() ? std::optional<double>(bits) : std::nullopt;
    }
    const std::optional<uint64_t> count = parse_count(token);
    return count ? static_cast<double>(*count) : parse_real(token);
}

[[noreturn]] void refuse_missing(const train::ShapeOptions& lines, const std::string& key) {
    for (const train::ShapeOptions::Option& line : lines.given()) {
        if (key.size() > 3 && !suggest_nearest(line.key, {&key, 1}).empty() &&
            std::ranges::count(lines.read_keys(), line.key) == 0) {
            lines.refuse(line.key, fmt::format("is no setting; did you mean {}?", key));
        }
    }
    lines.refuse(key, "is missing; see plyline-description(5)");
}

}  // namespace

Scanner::Scanner(train::ShapeOptions& lines, std::string key) : lines_(lines), key_(std::move(key)) {
    const std::optional<std::string> text = lines.text(key_);
    if (!text) {
        refuse_missing(lines, key_);
    }
    for (std::string_view rest : split_words(*text)) {
        while (!rest.empty()) {
            tokens_.emplace_back(rest.substr(0, token_length(rest)));
            rest.remove_prefix(tokens_.back().size());
        }
    }
}

bool Scanner::is_at_number() const {
    return !is_at_end() && (is_digit(peek().front()) || peek().front() == '.');
}

bool Scanner::take(std::string_view token) {
    const bool is_next = peek() == token;
    place_ += is_next ? 1 : 0;
    return is_next;
}

void Scanner::refuse_next(std::string_view expected) const {
    refuse(is_at_end() ? fmt::format("ends where {} should come", expected)
                       : fmt::format("has {} where {} should come", quote(peek()), expected));
}

void Scanner::expect(std::string_view token) {
    if (!take(token)) {
        refuse_next(quote(token));
    }
}

void Scanner::expect_end() const {
    if (!is_at_end()) {
        refuse_next("the end of the line");
    }
}

size_t Scanner::choice(std::span<const std::string_view> tokens) {
    const auto chosen = std::ranges::find(tokens, peek());
    if (chosen == tokens.end()) {
        refuse_next(fmt::format("one of {}", fmt::join(tokens, ", ")));
    }
    ++place_;
    return chosen - tokens.begin();
}

std::string Scanner::word(std::string_view expected) {
    if (is_at_end() || !is_letter(peek().front())) {
        refuse_next(expected);
    }
    return tokens_[place_++];
}

double Scanner::operand(const Variables& variables, bool truncates) {
    if (take("-")) {
        return -power(variables, truncates);
    }
    if (const bool is_min = take("min"); is_min || take("max")) {
        expect("(");
        const double one = number(variables, truncates);
        expect(",");
        const double other = number(variables, truncates);
        expect(")");
        return is_min ? std::min(one, other) : std::max(one, other);
    }
    if (take("(")) {
        const double value = number(variables, truncates);
        expect(")");
        return value;
    }
    const auto variable = variables.find(peek());
    const std::optional<double> value =
        variable == variables.end() ? parse_literal(peek()) : variable->second;
    if (!value) {
        std::string expected = "a number";
        for (const auto& [name, unused] : variables) {
            expected += " or " + name;
        }
        refuse_next(expected);
    }
    ++place_;
    return *value;
}

double Scanner::power(const Variables& variables, bool truncates) {
    const double base = operand(variables, truncates);
    return take("^") ? std::pow(base, power(variables, truncates)) : base;
}

double Scanner::product(const Variables& variables, bool truncates) {
    double value = power(variables, truncates);
    while (true) {
        if (take("*")) {
            value *= power(variables, truncates);
        } else if (take("/")) {
            value /= power(variables, truncates);
            value = truncates ? std::trunc(value) : value;
        } else {
            return value;
        }
    }
}

double Scanner::number(const Variables& variables, bool truncates) {
    double value = product(variables, truncates);
    while (peek() == "+" || peek() == "-") {
        const double sign = tokens_[place_++] == "+" ? 1 : -1;
        value += sign * product(variables, truncates);
    }
    if (!std::isfinite(value)) {
        refuse("divides by 0, or has a number that is too large");
    }
    return value;
}

double Scanner::positive(std::string_view what) {
    constexpr double kLeast = 1e-4;
    constexpr double kMost = 1 << 30;
    const double value = number();
    if (value < kLeast || value > kMost) {
        refuse(fmt::format("has {} as {}, which must be from 0.0001 to 2^30", value, what));
    }
    return value;
}

int64_t Scanner::checked(double value, std::string_view what, int64_t least, int64_t most) const {
    if (value != std::floor(value) || value < static_cast<double>(least) ||
        value > static_cast<double>(most)) {
        refuse(fmt::format("has {} as {}, which must be an integer from {} to {}", value, what, least, most));
    }
    return static_cast<int64_t>(value);
}

int64_t Scanner::integer(std::string_view what, int64_t least, int64_t most, const Variables& variables) {
    return checked(number(variables), what, least, most);
}

int64_t Scanner::plain_integer(std::string_view what, int64_t least, int64_t most) {
    if (!is_at_number()) {
        refuse_next(what);
    }
    return checked(operand({}, false), what, least, most);
}

}  // namespace plyline::nnue
