#include "chess/epd.h"
#include "chess/fen.h"
#include "chess/san.h"
#include "chess/uci_move.h"
#include "core/line_reader.h"
#include "support/test_files.h"

namespace plyline::chess {
namespace {

std::string fen_after(std::string_view fen, std::string_view move) {
    const Position position = parse_fen(fen);
    return to_fen(position.after(parse_uci(position, move).value()));
}

std::string san_as_uci(std::string_view fen, std::string_view san) {
    return to_uci(parse_san(parse_fen(fen), san).value_or(Move()));
}

std::string uci_as_san(std::string_view fen, std::string_view uci) {
    const Position position = parse_fen(fen);
    return to_san(position, parse_uci(position, uci).value());
}

TEST(Fen, MissingCountersMeanZeroAndOne) {
    EXPECT_EQ(parse_fen(" rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR  w KQkq -\r"), Position::start());
    EXPECT_EQ(to_fen(parse_fen("4k3/8/8/8/8/8/8/4K3 b - - 7")), "4k3/8/8/8/8/8/8/4K3 b - - 7 1");
}

TEST(Fen, AnEnPassantSquareIsKeptOnlyIfACaptureIsLegal) {
    EXPECT_EQ(fen_after("4k3/8/8/8/3p4/8/4P3/4K3 w - - 3 9", "e2e4"), "4k3/8/8/8/3pP3/8/8/4K3 b - e3 0 9");
    EXPECT_EQ(fen_after("8/8/8/8/k2p3R/8/4P3/4K3 w - - 0 1", "e2e4"), "8/8/8/8/k2pP2R/8/8/4K3 b - - 0 1");
    EXPECT_EQ(fen_after("4k3/8/8/p7/8/8/7P/4K3 w - - 0 1", "h2h4"), "4k3/8/8/p7/7P/8/8/4K3 b - - 0 1");
    EXPECT_EQ(parse_fen("4k3/8/8/8/4P3/8/8/4K3 b - e3").en_passant(), Square::none);
}

TEST(Fen, OnlyAnInnerRookIsNamedByItsFileInXFen) {
    const Position position = parse_fen("r3k1rr/8/8/8/8/8/8/RR2K2R w HBga - 0 1");
    EXPECT_EQ(to_fen(position), "r3k1rr/8/8/8/8/8/8/RR2K2R w KBgq - 0 1");
    EXPECT_TRUE(position.needs_chess960());
    EXPECT_FALSE(Position::start().needs_chess960());
}

TEST(Fen, EachFaultIsNamed) {
    const std::vector<std::pair<std::string, std::string>> faults = {
        {"", "4 to 6 fields"},
        {"4k3/8/8/8/8/8/4K3 w - -", "7 ranks"},
        {"4k4/8/8/8/8/8/8/4K3 w - -", "rank 8 has 9 squares"},
        {"4k3///8/8/8/8/4K3 w - -", "rank 7 has 0 squares"},
        {"4k3/8/8/8/8/8/8/4K3w - - 0", "'w' is not a piece"},
        {"4k3/8/8/8/8/8/8/4K3 w - - 0 1 2", "4 to 6 fields and has 7"},
        {"4k3/8/8/8/8/8/8/4X3 w - -", "is not a piece"},
        {"4k3/8/8/8/8/8/8/8 w - -", "exactly one king"},
        {"4k3/8/8/8/8/8/8/4K3 x - -", "side to move"},
        {"4k3/8/8/8/8/8/8/4K3 w K -", "has no rook"},
        {"4k3/8/8/8/8/8/4K3/R7 w A -", "does not fit"},
        {"4k3/8/8/8/8/8/8/4K3 w - e4", "en-passant square"},
        {"4k3/8/8/8/8/8/8/4K3 w - - -1 1", "halfmove clock"},
        {"4k3/8/8/8/8/8/8/P3K3 w - -", "first or last rank"},
        {"4k3/4R3/8/8/8/8/8/4K3 w - -", "not to move is in check"},
    };
    for (const auto& fault : faults) {
        EXPECT_TRUE(fails_with([&] { parse_fen(fault.first); }, fault.second));
    }
}

TEST(UciMove, CastlingIsReadInBothForms) {
    constexpr std::string_view kFen = "r3k2r/8/8/8/8/8/8/R3K2R b KQkq - 0 1";
    EXPECT_EQ(fen_after(kFen, "e8c8"), "2kr3r/8/8/8/8/8/8/R3K2R w KQ - 1 2");
    EXPECT_EQ(fen_after(kFen, "e8a8"), "2kr3r/8/8/8/8/8/8/R3K2R w KQ - 1 2");
    EXPECT_EQ(fen_after(kFen, "h8h1"), "r3k3/8/8/8/8/8/8/R3K2r w Qq - 0 2");
}

TEST(UciMove, AnythingButALegalMoveIsRefused) {
    for (const char* text : {"", "0000", "(none)", "e2e5", "e7e5", "e2e4q", "e1g1", "i2i4"}) {
        EXPECT_FALSE(parse_uci(Position::start(), text)) << text;
    }
}

TEST(San, NamesNoMoreOfTheOriginThanIsNeeded) {
    constexpr std::string_view kQueens = "1k6/8/8/8/4Q2Q/8/8/K6Q w - - 0 1";
    EXPECT_EQ(uci_as_san(kQueens, "h4e1"), "Qh4e1");
    EXPECT_EQ(uci_as_san(kQueens, "e4e1"), "Qee1");
    EXPECT_EQ(uci_as_san(kQueens, "h1e1"), "Q1e1");
    EXPECT_EQ(uci_as_san("4k3/4r3/8/8/8/8/4N3/1N2K3 w - - 0 1", "b1c3"), "Nc3");
}

TEST(San, MarksCheckAndMate) {
    EXPECT_EQ(uci_as_san("3r2k1/4Pppp/8/8/8/8/8/4K3 w - - 0 1", "e7d8q"), "exd8=Q#");
    EXPECT_EQ(uci_as_san("5k2/8/8/8/8/8/8/4K2R w K - 0 1", "e1g1"), "O-O+");
}

TEST(San, ReadsWhatPeopleWrite) {
    constexpr std::string_view kFen = "1k6/4P3/8/3pP3/8/8/1P6/RN2K2R w KQ d6 0 1";
    const std::vector<std::pair<std::string, std::string>> forms = {
        {"0-0", "e1g1"},    {"O-O!?", "e1g1"},    {"e1g1", "e1g1"},  {"e8Q", "e7e8q"}, {"e8(N)", "e7e8n"},
        {"e7e8r", "e7e8r"}, {"exd6e.p.", "e5d6"}, {"ed6", "e5d6"},   {"Pb4", "b2b4"},  {"Nb1-c3", "b1c3"},
        {"b1c3", "b1c3"},   {"Nxc3+", "b1c3"},    {"O-O-O", "0000"}, {"e8", "0000"},   {"d6", "0000"},
        {"--", "0000"},     {"Z0", "0000"},       {"Q=", "0000"},    {"+", "0000"},    {"=Q", "0000"},
    };
    for (const auto& [san, uci] : forms) {
        EXPECT_EQ(san_as_uci(kFen, san), uci) << san;
    }
}

TEST(San, AnAmbiguousMoveIsRefused) {
    EXPECT_EQ(san_as_uci("4k3/8/8/8/8/8/4N3/1N2K3 w - - 0 1", "Nc3"), "0000");
}

TEST(Epd, CountersComeFromFieldsOrOpcodes) {
    const std::string start = "4k3/8/8/8/8/8/8/R3K3 w Q -";
    EXPECT_EQ(to_fen(parse_epd(start + ";")), start + " 0 1");
    EXPECT_EQ(to_fen(parse_epd(start + " 5 12; c0 \"a\";")), start + " 5 12");
    EXPECT_EQ(to_fen(parse_epd(start + " hmvc 5; fmvn 12; id \"x; fmvn 3;\";")), start + " 5 12");
    EXPECT_TRUE(fails_with([&] { parse_epd(start + " hmvc x;"); }, "halfmove clock"));
}

TEST(Epd, ReadsTheFormsOfRealBooks) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    std::vector<std::string> endings;
    LineReader lines(outside_data("rating/openings/forms.epd"));
    while (const auto line = lines.next()) {
        const std::string fen = to_fen(parse_epd(*line), CastlingNotation::shredder);
        const size_t board_end = line->find(' ');
        EXPECT_EQ(fen.substr(0, board_end), line->substr(0, board_end));
        endings.push_back(fen.substr(board_end + 1));
    }
    EXPECT_EQ(endings,
              (std::vector<std::string>{"w HAha - 0 4", "w HA - 0 1", "b HAha - 0 1", "w ha - 1 9",
                                        "w HFhf - 0 1", "w HFhf - 0 1", "w HFhf - 0 1", "b - - 0 1"}));
}

}  // namespace
}  // namespace plyline::chess
