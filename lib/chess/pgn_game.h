// One game of a PGN file as text: its tags and its movetext. pgn_replay.h turns the latter into moves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plyline::chess {

enum class PgnResult : uint8_t { white_won, drawn, black_won, unfinished };

// "1-0", "0-1", "1/2-1/2" and "*", and the other ways in which people write them.
std::optional<PgnResult> parse_pgn_result(std::string_view text);

// Names and values are bytes, in whatever encoding the file has. Values are unescaped.
class PgnTags {
public:
    size_t size() const { return entries_.size(); }
    std::string_view name(size_t index) const {
        return {text_.data() + entries_[index].start, entries_[index].name_size};
    }
    std::string_view value(size_t index) const {
        const Entry& entry = entries_[index];
        return {text_.data() + entry.start + entry.name_size, entry.value_size};
    }

    std::optional<std::string_view> find(std::string_view wanted) const {
        if ((name_bits_ & name_bit(wanted)) != 0) {
            for (size_t index = 0; index < size(); ++index) {
                if (name(index) == wanted) {
                    return value(index);
                }
            }
        }
        return std::nullopt;
    }

    void add(std::string_view name, std::string_view value);
    void clear();

private:
    struct Entry {
        size_t start;
        size_t name_size;
        size_t value_size;
    };

    // Every tag is looked up before it is added, so a miss has to be cheap.
    static uint64_t name_bit(std::string_view name) {
        return name.empty() ? 1 : uint64_t{1} << ((name.size() * 11 + name.front() * 3 + name.back()) % 64);
    }

    std::vector<char> text_;
    size_t text_used_ = 0;
    std::vector<Entry> entries_;
    uint64_t name_bits_ = 0;
};

struct PgnGame {
    uint64_t number = 0;  // From 1, in its file.
    uint64_t line = 0;    // Where it starts.
    PgnTags tags;
    std::string movetext;  // Empty if the reader was asked for tags only.
    bool has_movetext = false;
    std::optional<PgnResult> final_token;
    std::string damage;  // What the reader could not make out. Empty for a sound game.

    // The Result tag's, or the final token's if there is no such tag.
    std::optional<PgnResult> result() const;

    // Whether the Result tag and the final token say different things.
    bool has_conflicting_results() const;
};

}  // namespace plyline::chess
