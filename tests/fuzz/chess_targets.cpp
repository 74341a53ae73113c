// Chess files and text: FEN, EPD, moves, PGN and Polyglot books.

#include <algorithm>

#include "chess/epd.h"
#include "chess/fen.h"
#include "chess/move_generation.h"
#include "chess/pgn_reader.h"
#include "chess/pgn_replay.h"
#include "chess/pgn_writer.h"
#include "chess/polyglot.h"
#include "chess/san.h"
#include "chess/uci_move.h"
#include "core/text.h"
#include "fuzz/target.h"
#include "search/question.h"
#include "support/test_files.h"

namespace plyline::fuzz {
namespace {

constexpr std::string_view kBusyFen = "r3k2r/1P4p1/8/3pP3/8/2N3N1/p7/R3K2R w KQkq d6 0 20";
constexpr std::string_view kChess960Fen = "rk2r3/1p2p3/8/8/8/8/8/1R2K1R1 b GBea - 99 65535";

void check_parsed_position(const chess::Position& position) {
    for (const auto notation : {chess::CastlingNotation::x_fen, chess::CastlingNotation::shredder}) {
        require(succeeds([&] {
                    require(chess::parse_fen(to_fen(position, notation)) == position, "a FEN is read back");
                }),
                "our own FEN is taken");
    }
    for (const chess::Move move : chess::legal_moves(position)) {
        require(position.is_legal(move) && !position.after(move).defect(), "a listed move is legal");
        require(parse_san(position, to_san(position, move)) == move, "SAN is read back");
        require(parse_uci(position, to_uci(move, position.needs_chess960())) == move,
                "a UCI move is read back");
    }
}

// A FEN on the first line, and then moves.
void read_written_moves(std::string input) {
    const chess::Position position = chess::parse_fen(take_first_line(input));
    for (const std::string_view word : split(input, ' ')) {
        for (const std::optional<chess::Move> move : {parse_san(position, word), parse_uci(position, word)}) {
            require(!move || position.is_legal(*move), "a move that was read is legal");
        }
    }
}

void check_written_again(const chess::PgnGame& game, const chess::PgnMainLine& line) {
    chess::PgnWriter writer(line.start);
    writer.add_tag("Event", game.tags.find("Event").value_or("?").substr(0, 1000));
    writer.add_tag("FEN", to_fen(line.start));
    for (const chess::PgnMove& move : line.moves) {
        writer.add_move(move.move);
        writer.add_comment(move.comment);
    }
    const ScratchFolder folder;
    chess::PgnReader reader(folder.write("again.pgn", writer.finish(chess::PgnResult::drawn)));
    const chess::PgnGame* again = reader.next();
    require(again != nullptr && replay_main_line(*again).end == line.end && reader.next() == nullptr,
            "a game is read back, whatever its name and comments");
}

void read_pgn_games(const std::string& input) {
    chess::starts_like_pgn(input);
    const ScratchFolder folder;
    chess::PgnReader whole(folder.write("games.pgn", input));
    chess::PgnReader tags(folder.path("games.pgn"), chess::PgnContent::tags_only);
    while (const chess::PgnGame* game = whole.next()) {
        const chess::PgnGame* same = tags.next();
        require(same != nullptr && same->line == game->line && same->result() == game->result(),
                "the games are the same without their moves");
        const chess::PgnMainLine line = replay_main_line(*game);
        if (game->number == 1) {
            check_written_again(*game, line);
        }
    }
}

void read_polyglot_book(const std::string& input) {
    constexpr int kLongestOpening = 40;
    const ScratchFolder folder;
    const chess::PolyglotBook book(folder.write("book.bin", input));
    Random random(book.fingerprint());
    chess::Position position = chess::Position::start();
    while (const std::optional<chess::Move> move = book.pick(position, random)) {
        require(position.is_legal(*move), "a book's move is legal");
        position.play(*move);
        if (position.ply() == kLongestOpening) {
            break;
        }
    }
}

Seeds pgn_seeds() {
    Seeds seeds = seed_files({"leela/games.pgn", "match/version-1.pgn"})();
    seeds.emplace_back(
        "%escape\n[Event \"a \\\"b\\\"\"][Variant \"Chess960\"] 1. e4!? $1 (1. d4 {x} (1. c4)) ; rest\n"
        "1... e5 {quoting\n[White \"w\"]\n} 2. -- *\n1. d4 0-1");
    return seeds;
}

}  // namespace

Targets chess_targets() {
    return {{"fen", [](const std::string& input) { check_parsed_position(chess::parse_fen(input)); },
             seed_texts({std::string(chess::kStartFen), std::string(kBusyFen), std::string(kChess960Fen)})},
            {"epd",
             [](const std::string& input) {
                 check_parsed_position(search::parse_question(input).game.position());
             },
             seed_texts({"4k3/8/8/8/8/8/4P3/4K3 w - - hmvc 3; fmvn 9; id \"a; moves\"; moves e2e4",
                         "startpos moves g1f3", std::string(kBusyFen)})},
            {"moves", read_written_moves,
             seed_texts(
                 {fmt::format("{}\nO-O 0-0-0 bxa8=Q+ b8(N) exd6e.p. Nce4!? Ng3-f5 Pe6 e1g1 b7b8q", kBusyFen),
                  fmt::format("{}\nO-O-O b8a8 Rxe1#", kChess960Fen)})},
            {"pgn", read_pgn_games, pgn_seeds},
            {"polyglot", read_polyglot_book, seed_files({"match/book.bin"})}};
}

}  // namespace plyline::fuzz
