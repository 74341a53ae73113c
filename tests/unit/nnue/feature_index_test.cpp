#include "nnue/model/feature_index.h"

#include <algorithm>
#include <set>
#include <vector>

#include "chess/fen.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/text.h"
#include "nnue/description/shape.h"
#include "nnue/model/input_blocks.h"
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

std::set<size_t> relations_of(const FeatureSet& features, std::string_view fen, chess::Color perspective) {
    const std::vector<uint32_t> rows = active_relations(features, chess::parse_fen(fen), perspective);
    return {rows.begin(), rows.end()};
}

// Today's nnue-pytorch gives each king a plane, as the factors do.
std::set<size_t> twelve_plane_rows_of(std::string_view fen, chess::Color perspective) {
    const FeatureSet& features = feature_set(FeatureKind::half_ka_v2_hm);
    std::set<size_t> rows;
    for (const size_t row : rows_of(features.name, fen, perspective)) {
        rows.insert(row / features.bucket_rows * features.factor_rows + factors_of(features, row)[0]);
    }
    return rows;
}

std::set<size_t> rows_of_table_set(std::string_view name, std::string_view fen, chess::Color perspective) {
    if (name == "Full_Threats") {
        return relations_of(with_relations({}, {threat_block(kThreatsOf19)}), fen, perspective);
    }
    if (name == "PP_3Wide") {
        return relations_of(with_relations({}, {pawn_pair_block()}), fen, perspective);
    }
    return name == "HalfKAv2_hm/768" ? twelve_plane_rows_of(fen, perspective)
                                     : rows_of(name, fen, perspective);
}

TEST(FeatureIndex, MatchesTheLoaderOfNnuePytorch) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    LineReader lines(outside_data("nnue/features.tsv"));
    lines.next();  // The columns' names.
    int compared = 0;
    while (const auto line = lines.next()) {
        const std::vector<std::string_view> fields = split(*line, '\t');
        std::set<size_t> expected;
        for (const std::string_view word : split_words(fields[3])) {
            expected.insert(*parse_count(word));
        }
        // With bare kings that loader still lists the king's factor, but gives it the value 0.
        if (fields[0] == "HalfKP^" && expected.size() == 1) {
            expected.clear();
        }
        const chess::Color perspective = fields[2] == "w" ? chess::Color::white : chess::Color::black;
        EXPECT_EQ(rows_of_table_set(fields[0], fields[1], perspective), expected) << lines.where();
        ++compared;
    }
    EXPECT_EQ(compared, 7 * 46);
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

TEST(FeatureIndex, ThreatsAndPawnPairsFollowTheirFormulas) {
    // The knight attacks the rook, the rook White's king, and that king defends the knight.
    const std::string_view fen = "6k1/3p4/8/8/8/1r6/4P3/NK6 w - - 0 1";
    using Rows = std::set<size_t>;
    EXPECT_EQ(relations_of(*parse_shape("sf-dev-2026-08").features, fen, chess::Color::white),
              (Rows{336 + 8 * 336 + 1, 59808 + 91 * 90 / 2 + 4}));
    EXPECT_EQ(relations_of(*parse_shape("sf18").features, fen, chess::Color::white),
              (Rows{504 + 9 * 336 + 1, 39928 + 10136 + 4 * 896 + 17 * 14, 36568 + 420 + 3}));
}

TEST(FeatureIndex, AUsersKingBucketsGoByEachSidesOwnKingAfterMirroring) {
    // White's king is on b2, and Black's on what it sees as g1. The pawn is on e2, which Black sees as e7.
    const chess::Position position = chess::parse_fen("6k1/8/8/8/8/8/1K2P3/8 w - - 0 1");
    const auto pawn_rows = [&](const std::string& options) {
        const Shape shape = parse_shape("chess768:" + options);
        std::vector<int> rows;
        for (const chess::Color color : {chess::Color::white, chess::Color::black}) {
            rows.push_back(FeatureIndex(*shape.features, color, position.king(color))
                               .row(position.piece_on(chess::square_at(12)), chess::square_at(12)));
        }
        return rows;
    };
    const std::string half = "king-buckets=0 1 2 3 4 4 5 5 6 6 6 6 7 7 7 7 8 8 8 8 8 8 8 8 9 9 9 9 9 9 9 9";
    std::string whole = "king-buckets=";
    for (int square = 0; square < 64; ++square) {
        whole += fmt::format("{},", square);
    }
    EXPECT_EQ(pawn_rows("mirror=1"), (std::vector{12, 384 + 51}));
    EXPECT_EQ(pawn_rows("mirror=e-h"), (std::vector{11, 384 + 52}));
    EXPECT_EQ(pawn_rows(half), (std::vector{768 * 4 + 12, 768 * 1 + 384 + 51}));
    EXPECT_EQ(pawn_rows(whole), (std::vector{768 * 9 + 12, 768 * 6 + 384 + 52}));
}

}  // namespace
}  // namespace plyline::nnue
