// The words, signs and numbers in one line of a description.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "train/shape_options.h"

namespace plyline::nnue {

class Scanner {
public:
    using Variables = std::map<std::string, double, std::less<>>;

    // Refuses a description without that line.
    Scanner(train::ShapeOptions& lines, std::string key);

    const std::string& key() const { return key_; }
    bool is_at_end() const { return place_ == tokens_.size(); }
    std::string_view peek() const { return is_at_end() ? std::string_view() : tokens_[place_]; }
    bool is_at_number() const;
    void rewind() { place_ = 0; }

    // Whether that came next.
    bool take(std::string_view token);
    void expect(std::string_view token);
    void expect_end() const;
    // The index of the one that came next.
    size_t choice(std::span<const std::string_view> tokens);
    std::string word(std::string_view expected);

    // Arithmetic with + - * / ^, brackets, min and max. With `truncates`, a division does as in C.
    double number(const Variables& variables = {}, bool truncates = false);
    double positive(std::string_view what);
    int64_t integer(std::string_view what, int64_t least, int64_t most, const Variables& variables = {});
    // Digits alone, so that an operator may follow.
    int64_t plain_integer(std::string_view what, int64_t least, int64_t most);

    [[noreturn]] void refuse(std::string_view problem) const { lines_.refuse(key_, problem); }
    [[noreturn]] void refuse_next(std::string_view expected) const;

private:
    double product(const Variables& variables, bool truncates);
    double power(const Variables& variables, bool truncates);
    double operand(const Variables& variables, bool truncates);
    int64_t checked(double value, std::string_view what, int64_t least, int64_t most) const;

    const train::ShapeOptions& lines_;
    std::string key_;
    std::vector<std::string> tokens_;
    size_t place_ = 0;
};

}  // namespace plyline::nnue
