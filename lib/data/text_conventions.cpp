#include "data/text_conventions.h"

#include <array>
#include <utility>

#include "chess/material.h"
#include "data/side_votes.h"

namespace plyline::data {
namespace {

template <typename Visit>
void for_each_readable_line(std::span<const std::string> lines, const Visit& visit) {
    // An exception takes long, and the reader will stop at the first anyway.
    constexpr int kMostFaults = 100;
    TextSplitter splitter;
    int faults = 0;
    for (const std::string& line : lines) {
        try {
            if (const std::optional<TextCells> cells = splitter.split(line)) {
                visit(*cells);
            }
        } catch (const Error&) {
            if (++faults == kMostFaults) {
                return;
            }
        }
    }
}

// The values of one column.
struct ValueCounts {
    uint64_t all = 0;
    uint64_t zeros_and_ones = 0;
    uint64_t twos = 0;
    uint64_t other_results = 0;  // Such as 0.5, 1.0 and 1-0.
    uint64_t signed_results = 0;
    uint64_t minus_ones = 0;

    // A rare -1 among ones and zeros is a slip.
    bool are_signed_results() const {
        constexpr uint64_t kRare = 50;
        return signed_results == all && kRare * minus_ones > all;
    }

    void add(std::string_view text) {
        const bool is_zero_or_one = text == "0" || text == "1";
        all += text.empty() ? 0 : 1;
        zeros_and_ones += is_zero_or_one ? 1 : 0;
        twos += text == "2" ? 1 : 0;
        other_results += !is_zero_or_one && parse_text_result(text) ? 1 : 0;
        const std::optional<int> signed_result = parse_signed_result(text);
        signed_results += signed_result ? 1 : 0;
        minus_ones += signed_result == -1 ? 1 : 0;
    }
};

void settle_columns(std::span<const std::string> lines, const LabelSettings& settings,
                    TextConventions& conventions) {
    ValueCounts lone;
    ValueCounts results;
    ValueCounts results_of_any_form;
    uint64_t positions = 0;
    bool is_as_c_chess_cli = true;
    for_each_readable_line(lines, [&](const TextCells& cells) {
        ++positions;
        lone.add(cells.lone);
        results.add(cells.form == TextForm::separated ? cells.result : "");
        results_of_any_form.add(cells.result);
        is_as_c_chess_cli = is_as_c_chess_cli && cells.is_as_c_chess_cli;
    });
    if (2 * lone.all > positions && lone.zeros_and_ones + lone.twos == lone.all) {
        throw Error(
            "its one label is always 0, 1 or 2, which could be scores or results; give it the heading "
            "fen,score or fen,result");
    }
    conventions.has_signed_results = 2 * lone.all > positions ? lone.are_signed_results()
                                                              : results_of_any_form.minus_ones > 1 &&
                                                                    results_of_any_form.are_signed_results();
    conventions.is_lone_cell_a_result =
        conventions.has_signed_results ||
        (lone.other_results > 0 && 2 * (lone.other_results + lone.zeros_and_ones) > lone.all);
    conventions.counts_half_points = results.twos > results.other_results;
    if (is_as_c_chess_cli && results.all > 0 && results.zeros_and_ones == results.all) {
        if (!settings.side) {
            throw Error(
                "its results are all 0 or 1, so 1 could be c-chess-cli's draw or a win for White; give "
                "--score-side mover for the first or --score-side white for the second");
        }
        conventions.counts_half_points = settings.side == ScoreSide::mover;
    }
}

// A label is taken for the mover's, and set against the material. With White to move either view is the same,
// so those positions show whether the test can be trusted.
class MaterialTest {
public:
    void add(const Entry& entry, int label) {
        votes_[index_of(entry.position.side_to_move())].add(
            label, zero_if_below(material_lead(entry.position), kTellingLead));
    }

    std::optional<ScoreSide> side() const {
        constexpr uint64_t kEnoughVotes = 50;
        constexpr double kMost = 0.7;
        return votes_[0].winner(kEnoughVotes, kMost) == ScoreSide::mover
                   ? votes_[1].winner(kEnoughVotes, kMost)
                   : std::nullopt;
    }

private:
    std::array<SideVotes, 2> votes_;
};

}  // namespace

TextConventions settle_conventions(std::span<const std::string> lines, const LabelSettings& settings) {
    TextConventions conventions = {.score_side = ScoreSide::mover, .result_side = ScoreSide::mover};
    settle_columns(lines, settings, conventions);

    MaterialTest scores;
    MaterialTest results;
    std::optional<ScoreSide> custom;
    bool has_one_custom = true;
    for_each_readable_line(lines, [&](const TextCells& cells) {
        Entry entry;
        read_text_position(cells, entry.position);
        read_text_labels(cells, conventions, entry);
        scores.add(entry, zero_if_below(entry.score, kClearScore));
        results.add(entry, entry.result);
        const ScoreSide side = customary_score_side(cells, conventions);
        has_one_custom = has_one_custom && std::exchange(custom, side).value_or(side) == side;
    });
    const auto unless_customary = [](std::optional<ScoreSide> found, std::optional<ScoreSide> customary) {
        return found == customary ? std::nullopt : found;
    };
    conventions.score_side = has_one_custom ? unless_customary(scores.side(), custom) : std::nullopt;
    conventions.score_side = settings.side ? settings.side : conventions.score_side;
    std::optional<ScoreSide> result_side = results.side();
    // These have no custom.
    if (conventions.has_signed_results && !result_side) {
        if (!settings.side) {
            throw Error(
                "it has results of -1, 0 and 1, and nothing shows whether they are the mover's or White's; "
                "give --score-side mover or --score-side white");
        }
        result_side = settings.side;
    }
    conventions.result_side = unless_customary(result_side, customary_result_side(conventions));
    conventions.pawn_score = settings.pawn_score.value_or(100);
    return conventions;
}

}  // namespace plyline::data
