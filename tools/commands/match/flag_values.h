// The words that follow a flag on a command line in the style of cutechess: one value, or key=value pairs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plyline::match {

// Every conversion throws a UsageError that names the flag and the key.
struct FlagValue {
    std::string flag;
    std::string key;  // Empty for a flag's only value.
    std::string text;

    uint64_t count(uint64_t least, uint64_t most) const;
    // Nothing for 0.
    std::optional<uint64_t> limit(uint64_t most) const;
    double real(double least, double most) const;
    bool boolean() const;
    // The place of the text among the choices.
    size_t choice(const std::vector<std::string>& choices) const;

    [[noreturn]] void refuse(std::string_view expected) const;
    [[noreturn]] void refuse_key(const std::vector<std::string>& known) const;
};

struct GivenFlag {
    std::string name;  // As it is shown: "-rounds".
    std::vector<std::string> words;

    void expect_no_value() const;
    FlagValue only_value() const;
    // A word among `switches` may stand alone, for KEY=true.
    std::vector<FlagValue> pairs(const std::vector<std::string>& switches = {}) const;
};

// One dash or two start a flag, unless a digit follows. "--flag=value" equals "--flag value".
std::vector<GivenFlag> group_by_flag(const std::vector<std::string>& arguments);

}  // namespace plyline::match
