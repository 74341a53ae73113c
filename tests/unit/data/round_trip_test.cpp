// Seeded random games are taken from each format to each other one.
#include <algorithm>
#include <cctype>
#include <filesystem>

#include "chess/fen.h"
#include "core/text.h"
#include "random_games.h"
#include "support/test_files.h"

namespace plyline::data {
namespace {

struct TestedFormat {
    std::string extension;
    Detail detail;
    bool has_chess960;
};

const std::vector<TestedFormat> tested_formats = {
    {".binpack", Detail::moves, false}, {".bin", Detail::moves, false},   {".plain", Detail::moves, true},
    {".vf", Detail::moves, true},       {".marlin", Detail::plies, true}, {".txt", Detail::plies, true},
    {".bf", Detail::boards, true}};

// The board with the mover as White, by way of its text.
chess::Position as_the_mover_sees(const chess::Position& position) {
    const std::string fen = to_fen(position);
    std::string board = fen.substr(0, fen.find(' '));
    if (position.side_to_move() == chess::Color::black) {
        std::string turned;
        for (const std::string_view rank : split(board, '/')) {
            turned.insert(0, "/" + std::string(rank));
        }
        board = turned.substr(1);
        for (char& letter : board) {
            letter =
                static_cast<char>(std::isupper(letter) != 0 ? std::tolower(letter) : std::toupper(letter));
        }
    }
    return chess::parse_fen(board + " w - - 0 1");
}

std::vector<Entry> reduced_to(Detail detail, std::vector<Entry> entries) {
    for (Entry& entry : entries) {
        if (detail != Detail::moves) {
            entry.move = {};
        }
        if (detail == Detail::boards) {
            entry.position = as_the_mover_sees(entry.position);
            entry.ply = 0;
        }
    }
    return entries;
}

void take_round_every_pair(uint64_t seed, std::string_view start, bool is_chess960) {
    const ScratchFolder folder;
    std::vector<Entry> games = wild_games(20, seed, start);
    for (Entry& entry : games) {
        entry.score = std::clamp<int16_t>(entry.score, -32000, 32000);
    }
    const std::array<std::string, 3> compressions = {"", ".zst", ".gz"};
    uint64_t turn = seed;
    for (const TestedFormat& from : tested_formats) {
        for (const TestedFormat& to : tested_formats) {
            if (is_chess960 && !(from.has_chess960 && to.has_chess960)) {
                continue;
            }
            const std::string first = folder.path("a" + from.extension);
            const std::string second =
                folder.path(fmt::format("b{}{}", to.extension, compressions[turn++ % 3]));
            SCOPED_TRACE(fmt::format("seed {}: {} to {}", seed, first, second));
            write_entries(first, games);
            write_entries(second, read_entries(first));
            // Without its name, only the content can tell the format.
            std::filesystem::rename(second, folder.path("nameless"));
            const std::vector<Entry> arrived = read_entries(folder.path("nameless"));

            const Detail kept = std::min(from.detail, to.detail);
            const bool makes_up_moves = to.extension == ".vf" && kept != Detail::moves;
            EXPECT_TRUE((makes_up_moves ? reduced_to(Detail::plies, arrived) : arrived) ==
                        reduced_to(kept, games));
            EXPECT_TRUE(samples_by_blocks(folder.path("nameless")) ==
                        samples_by_entries(folder.path("nameless")));
        }
    }
}

TEST(RoundTrip, GamesKeepAllThatBothFormatsHold) {
    take_round_every_pair(1, kLivelyStart, false);
    take_round_every_pair(2, chess::kStartFen, false);
    take_round_every_pair(3, "r3k3/1p4P1/8/8/2Pp4/8/6p1/4K2R b Kq c3 0 41", false);
}

TEST(RoundTrip, Chess960GamesKeepTheirCastling) {
    constexpr std::string_view kStart = "1rk2r2/1pp2p2/8/8/8/8/PP4PP/R4KR1 w GAfb - 3 9";
    EXPECT_GT(std::ranges::count(wild_games(20, 4, kStart), chess::MoveKind::castling,
                                 [](const Entry& entry) { return entry.move.kind(); }),
              2);
    take_round_every_pair(4, kStart, true);
}

}  // namespace
}  // namespace plyline::data
