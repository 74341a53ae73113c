// The options after the colon in a net's name: reads them, and builds the net's one spelling.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plyline::train {

// The getters that take a default add any other value to the spelling, in the order of the calls. Of a
// repeated option the last counts. All throw UsageError.
class ShapeOptions {
public:
    struct Option {
        std::string key;
        std::string value;  // As typed.
        std::string where;  // "FILE: line N", unless it followed the colon.
    };

    ShapeOptions(std::string net, std::vector<Option> given)
        : net_(std::move(net)), given_(std::move(given)) {}
    // "NAME:KEY=VALUE,KEY=VALUE". A piece between commas that has no = goes on with the value before it.
    explicit ShapeOptions(std::string_view typed);

    const std::string& net() const { return net_; }
    std::string spelling() const { return net_ + spelt_; }
    const std::vector<Option>& given() const { return given_; }
    const std::vector<std::string>& read_keys() const { return read_keys_; }

    // Whoever reads an option with one of these three spells it too. Text is in lower case.
    std::optional<std::string> text(std::string_view key);
    // A value's items, parted by blanks, commas or slashes, in any brackets or none.
    std::optional<std::vector<std::string>> list(std::string_view key);
    std::optional<size_t> number(std::string_view key, size_t least, size_t most);
    void spell(std::string_view key, std::string_view value);

    bool boolean(std::string_view key, bool otherwise);
    size_t count(std::string_view key, size_t otherwise, size_t most);
    double positive_real(std::string_view key, double otherwise);
    // The index of the choice; the first is the default.
    size_t choice(std::string_view key, const std::vector<std::string>& choices);

    // "net NAME: KEY PROBLEM", or with the option's line in place of the net.
    [[noreturn]] void refuse(std::string_view key, std::string_view problem) const;
    [[noreturn]] void refuse_value(std::string_view key, std::string_view value,
                                   std::string_view expected) const;
    void refuse_unread() const;

private:
    std::string net_;
    std::vector<Option> given_;
    std::vector<std::string> read_keys_;
    std::string spelt_;
};

}  // namespace plyline::train
