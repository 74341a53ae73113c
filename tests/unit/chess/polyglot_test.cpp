#include "chess/polyglot.h"

#include <map>
#include <set>

#include "chess/fen.h"
#include "chess/move_generation.h"
#include "chess/uci_move.h"
#include "chess/varied_positions.h"
#include "core/bytes.h"
#include "core/text.h"
#include "support/packed_files.h"
#include "support/test_files.h"

namespace plyline::chess {
namespace {

Position opening_after(std::string_view moves) {
    Position position = Position::start();
    for (const std::string_view move : split_words(moves)) {
        position.play(parse_uci(position, move).value());
    }
    return position;
}

std::string book_entry(uint64_t key, std::string_view move, uint16_t weight = 1) {
    const size_t promotion = move.size() == 5 ? std::string_view(" nbrq").find(move[4]) : 0;
    const auto square = [&](size_t at) { return index_of(parse_square(move.substr(at, 2)).value()); };
    std::array<std::byte, 16> bytes = {};
    store_big(bytes.data(), key);
    store_big(&bytes[8], static_cast<uint16_t>(4096 * promotion + 64 * square(0) + square(2)));
    store_big(&bytes[10], weight);
    return std::string(as_text(bytes));
}

PolyglotBook book_of(const std::string& content) {
    const ScratchFolder folder;
    return PolyglotBook(folder.write("book.bin", content));
}

// How often each move comes.
std::map<std::string, int> picks_of(const PolyglotBook& book, const Position& position, int tries) {
    Random random(1);
    std::map<std::string, int> counts;
    for (int attempt = 0; attempt < tries; ++attempt) {
        ++counts[to_uci(book.pick(position, random).value_or(Move()), true)];
    }
    return counts;
}

// What a book of that one move gives, with castling as the king taking its rook.
std::string only_pick(std::string_view fen, std::string_view move) {
    const Position position = parse_fen(fen);
    return picks_of(book_of(book_entry(polyglot_key(position), move)), position, 1).begin()->first;
}

TEST(Polyglot, KeysAreThoseOfTheSpecification) {
    EXPECT_EQ(polyglot_key(opening_after("")), 0x463b96181691fc9c);
    EXPECT_EQ(polyglot_key(opening_after("e2e4")), 0x823c9b50fd114196);
    EXPECT_EQ(polyglot_key(opening_after("e2e4 d7d5")), 0x0756b94461c50fb0);
    EXPECT_EQ(polyglot_key(opening_after("e2e4 d7d5 e4e5")), 0x662fafb965db29d4);
    EXPECT_EQ(polyglot_key(opening_after("e2e4 d7d5 e4e5 f7f5")), 0x22a48b5a8e47ff78);
    EXPECT_EQ(polyglot_key(opening_after("e2e4 d7d5 e4e5 f7f5 e1e2")), 0x652a607ca3f242c1);
    EXPECT_EQ(polyglot_key(opening_after("e2e4 d7d5 e4e5 f7f5 e1e2 e8f7")), 0x00fdd303c946bdd9);
    EXPECT_EQ(polyglot_key(opening_after("a2a4 b7b5 h2h4 b5b4 c2c4")), 0x3c8123ea7b067637);
    EXPECT_EQ(polyglot_key(opening_after("a2a4 b7b5 h2h4 b5b4 c2c4 b4c3 a1a3")), 0x5c3f9b829b279560);
}

TEST(Polyglot, MovesComeInProportionToTheirWeights) {
    const PolyglotBook book(own_data("match/book.bin"));
    const std::map<std::string, int> counts = picks_of(book, Position::start(), 4000);
    EXPECT_EQ(counts.size(), 2);
    EXPECT_NEAR(counts.at("e2e4"), 3000, 100);
    EXPECT_NEAR(counts.at("d2d4"), 1000, 100);
    EXPECT_EQ(picks_of(book, opening_after("a2a3"), 5).at("0000"), 5);
}

TEST(Polyglot, ReadsCastlingPromotionAndEnPassant) {
    constexpr std::string_view kFen = "r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6 0 20";
    for (const std::string_view move : {"e1h1", "e1a1", "b7b8n", "b7b8b", "b7a8r", "b7a8q", "e5d6"}) {
        EXPECT_EQ(only_pick(kFen, move), move);
    }
    EXPECT_EQ(only_pick(kFen, "e1g1"), "e1h1");
    EXPECT_EQ(only_pick(kFen, "b7b8"), "0000");
    EXPECT_EQ(only_pick("3k4/8/8/8/8/8/8/1R3KR1 w GB - 0 1", "f1g1"), "f1g1");
    EXPECT_EQ(only_pick("1k6/8/8/8/8/8/7K/4R3 w - - 0 1", "e1h1"), "e1h1");
}

TEST(Polyglot, FindsAPositionWhoseEnPassantCaptureIsPinned) {
    constexpr uint64_t kKeyByPythonChess = 0x7ddd0eefbfc8435a;
    const Position pinned = parse_fen("4r1k1/8/8/3pP3/8/8/8/4K3 w - d6 0 2");
    EXPECT_EQ(picks_of(book_of(book_entry(kKeyByPythonChess, "e5e6")), pinned, 1).begin()->first, "e5e6");
}

TEST(Polyglot, PicksEveryLegalMoveWithAWeightAndNoOther) {
    Random random(7);
    std::multimap<uint64_t, std::string> entries;
    std::map<uint64_t, std::set<std::string>> expected;
    const std::vector<Position> positions = varied_positions(60);
    for (const Position& position : positions) {
        const uint64_t key = polyglot_key(position);
        const MoveList moves = legal_moves(position);
        for (int entry = 0; entry < 4; ++entry) {
            const std::string move = to_uci(moves[random.below(moves.size())], true);
            const auto weight = static_cast<uint16_t>(random.below(3) * 30'000);
            entries.emplace(key, book_entry(key, move, weight));
            if (weight > 0) {
                expected[key].insert(move);
            }
        }
        const std::string their_king = square_name(position.king(opposite(position.side_to_move())));
        entries.emplace(key, book_entry(key, their_king + "e4", 65'535));
        expected.try_emplace(key, std::set<std::string>{"0000"});
    }
    std::string content;
    for (const auto& [key, entry] : entries) {
        content += entry;
    }
    const PolyglotBook book = book_of(content);
    for (const Position& position : positions) {
        std::set<std::string> picked;
        for (const auto& [move, times] : picks_of(book, position, 200)) {
            picked.insert(move);
        }
        EXPECT_EQ(picked, expected[polyglot_key(position)]) << to_fen(position);
    }
}

TEST(Polyglot, ABookIsTheSameWhenPackedAndMayHaveAHeader) {
    const std::string plain = file_contents(own_data("match/book.bin"));
    const uint64_t fingerprint = book_of(plain).fingerprint();
    EXPECT_EQ(book_of(compressed(plain, "xz")).fingerprint(), fingerprint);
    EXPECT_EQ(book_of(archived({{"a.pgn", "1. e4 *"}, {"a.bin", plain}}, "zip")).fingerprint(), fingerprint);
    EXPECT_NE(book_of(plain.substr(16)).fingerprint(), fingerprint);
    const std::string header = std::string(8, '\0') + "@PG@\n1.0";
    EXPECT_EQ(picks_of(book_of(header + plain), Position::start(), 50),
              picks_of(book_of(plain), Position::start(), 50));
}

TEST(Polyglot, RefusesWhatIsNoWholeBook) {
    const std::string plain = file_contents(own_data("match/book.bin"));
    EXPECT_TRUE(fails_with([] { book_of(""); }, "book.bin: not a Polyglot book: it is empty"));
    EXPECT_TRUE(fails_with([] { book_of("1. e4 e5 2. f4 *"); }, "it is text"));
    EXPECT_TRUE(fails_with([&] { book_of(plain.substr(0, 40)); }, "it ends inside entry 3"));
    EXPECT_TRUE(fails_with([] { book_of(book_entry(2, "e2e4") + book_entry(1, "e2e4")); },
                           "entry 2 is out of order"));
    EXPECT_TRUE(fails_with([] { book_of(file_contents(own_data("nets/tiny.bin"))); }, "not a Polyglot book"));
    EXPECT_TRUE(fails_with([] { book_of(std::string(64, '\0')); }, "no move with a weight"));
    EXPECT_TRUE(fails_with([&] { book_of(compressed(plain, "gzip").substr(0, 100)); }, "book.bin"));
}

}  // namespace
}  // namespace plyline::chess
