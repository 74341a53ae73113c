// The flags that a tool was given, by name, converted to their types on request.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace plyline {

// A getter returns nothing for a flag without a value, takes the last of several, and throws UsageError
// for a value of the wrong kind or out of range. Names are the flags' main names, without dashes in front.
class Options {
public:
    static constexpr uint64_t kAnyCount = std::numeric_limits<uint64_t>::max();
    static constexpr double kAnyReal = std::numeric_limits<double>::max();

    // `origin` says in messages where the value came from, if not from the command line.
    void add(const std::string& name, std::string value, std::string origin = "");
    void add_operand(std::string operand) { operands_.push_back(std::move(operand)); }

    // The value that getters return when the user gave none, such as one from a net's recipe.
    void set_default(const std::string& name, std::string value);

    // Whether the user gave it, on the command line or in a recipe file.
    bool given(const std::string& name) const { return given_.contains(name); }
    const std::vector<std::string>& operands() const { return operands_; }

    std::optional<std::string> text(const std::string& name) const;
    std::string required_text(const std::string& name) const;
    std::vector<std::string> all_texts(const std::string& name) const;
    std::optional<std::string> choice(const std::string& name, const std::vector<std::string>& choices) const;

    // For a switch.
    bool is_on(const std::string& name) const { return boolean(name).value_or(false); }
    std::optional<bool> boolean(const std::string& name) const;
    std::optional<uint64_t> count(const std::string& name, uint64_t least = 0,
                                  uint64_t most = kAnyCount) const;
    std::optional<int64_t> integer(const std::string& name, int64_t least, int64_t most) const;
    std::optional<double> real(const std::string& name, double least = -kAnyReal,
                               double most = kAnyReal) const;
    std::optional<uint64_t> bytes(const std::string& name) const;
    std::optional<double> seconds(const std::string& name) const;

    // Throws UsageError: "--NAME: 'VALUE' is not EXPECTED", with the value's origin.
    [[noreturn]] void refuse(const std::string& name, const std::string& expected) const;

private:
    struct Value {
        std::string text;
        std::string origin;
    };

    template <typename Parser>
    auto parsed(const std::string& name, Parser parse, const std::string& expected) const;

    std::map<std::string, std::vector<Value>> given_;
    std::map<std::string, std::string> defaults_;
    std::vector<std::string> operands_;
};

}  // namespace plyline
