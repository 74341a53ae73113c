#include "nnue/feature_index.h"

#include <algorithm>
#include <set>
#include <vector>

#include "chess/fen.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/text.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

// With a final ^, the factor rows follow the real ones, as nnue-pytorch numbers them.
std::set<size_t> rows_of(std::string_view name, std::string_view fen, chess::Color perspective) {
    const FeatureSet& features = find_feature_set(name);
    std::array<uint16_t, kMostPieces> room{};
    std::set<size_t> rows;
    const size_t count = active_rows(features, chess::parse_fen(fen), perspective, room);
    for (const uint16_t row : std::span(room).first(count)) {
        rows.insert(row);
        for (const uint16_t factor : factors_of(features, row)) {
            if (name.ends_with('^') && factor != kNoFactor) {
                rows.insert(features.rows() + factor);
            }
        }
    }
    return rows;
}

TEST(FeatureIndex, MatchesTheLoaderOfNnuePytorch) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const std::set<std::string_view> names = {"HalfKP", "HalfKP^", "HalfKAv2_hm", "HalfKAv2_hm^"};
    LineReader lines(outside_data("nnue/features.tsv"));
    int compared = 0;
    while (const auto line = lines.next()) {
        const std::vector<std::string_view> fields = split(*line, '\t');
        if (!names.contains(fields[0])) {
            continue;
        }
        std::set<size_t> expected;
        for (const std::string_view word : split_words(fields[3])) {
            expected.insert(*parse_count(word));
        }
        // With bare kings that loader still lists the king's factor, but gives it the value 0.
        if (fields[0] == "HalfKP^" && expected.size() == 1) {
            expected.clear();
        }
        const chess::Color perspective = fields[2] == "w" ? chess::Color::white : chess::Color::black;
        EXPECT_EQ(rows_of(fields[0], fields[1], perspective), expected) << lines.where();
        ++compared;
    }
    EXPECT_EQ(compared, 4 * 46);
}

TEST(FeatureIndex, FollowsEachSetsFormula) {
    // Kings on b1 (1) and g8 (62), a white pawn on e2 (12).
    const std::string_view fen = "6k1/8/8/8/8/8/4P3/1K6 w - - 0 1";
    using Rows = std::set<size_t>;
    using enum chess::Color;
    EXPECT_EQ(rows_of("HalfKP", fen, white), (Rows{641 + 1 + 12}));
    EXPECT_EQ(rows_of("HalfKP", fen, black), (Rows{641 + 1 + 64 + 51}));
    EXPECT_EQ(rows_of("HalfKAv2_hm", fen, white), (Rows{704 * 29 + 11, 704 * 29 + 646, 704 * 29 + 697}));
    EXPECT_EQ(rows_of("HalfKAv2_hm", fen, black), (Rows{704 * 29 + 116, 704 * 29 + 646, 704 * 29 + 697}));
    EXPECT_EQ(rows_of("Chess768", fen, white), (Rows{12, 320 + 1, 384 + 320 + 62}));
    EXPECT_EQ(rows_of("Chess768", fen, black), (Rows{384 + 52, 384 + 320 + 57, 320 + 6}));
}

}  // namespace
}  // namespace plyline::nnue
