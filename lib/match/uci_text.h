// What engines say in UCI: the options that they offer and the scores that they find.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plyline::match {

// Removes the first word from `text` and returns it. Empty at the end.
std::string_view take_word(std::string_view& text);

// From the mover's side.
struct Score {
    enum class Unit { centipawns, moves_to_mate };

    Unit unit;
    int64_t value;

    // A mate is beyond any other score.
    int64_t centipawns() const;
    int64_t plies_to_mate() const { return value > 0 ? 2 * value - 1 : -2 * value; }
};

struct InfoLine {
    std::optional<Score> score;
    bool is_exact = true;
    bool is_best_line = true;
    std::optional<int64_t> depth;
    std::optional<int64_t> nodes;
    std::optional<int64_t> milliseconds;
    int64_t seldepth = 0;
    int64_t nps = 0;
    int64_t hashfull = 0;
    int64_t tbhits = 0;
    std::string_view pv;  // And whatever follows it.
};

// `fields` is what follows "info".
InfoLine parse_info(std::string_view fields);

// What a search's info lines come to: the last exact score of the best line, or failing that its last bound.
class SearchSummary {
public:
    SearchSummary() = default;
    SearchSummary(Score score, int64_t depth, int64_t nodes)
        : score_(score), is_exact_(true), depth_(depth), nodes_(nodes) {}

    // Returns whether the score is now that line's.
    bool add_info(const InfoLine& line);
    void negate_score();

    const std::optional<Score>& score() const { return score_; }
    int64_t depth() const { return depth_; }
    int64_t nodes() const { return nodes_; }

private:
    std::optional<Score> score_;
    bool is_exact_ = false;
    int64_t depth_ = 0;
    int64_t nodes_ = 0;
};

struct OfferedOption {
    std::string name;
    std::string type;
    std::string default_value;
    std::optional<int64_t> least;
    std::optional<int64_t> most;
    std::vector<std::string> choices;

    // What the value should be instead, if an engine might silently ignore this one.
    std::optional<std::string> objection_to(std::string_view value) const;
};

// `fields` is what follows "option".
OfferedOption parse_offered_option(std::string_view fields);

}  // namespace plyline::match
