#include "bench/built_in_games.h"

#include <filesystem>

#include <fmt/format.h>

#include "chess/game.h"
#include "chess/move_generation.h"
#include "chess/pgn_writer.h"
#include "core/random.h"
#include "data/temporary_file.h"

namespace plyline::bench {
namespace {

constexpr size_t kBuiltInGames = 1000;
constexpr size_t kBuiltInPlies = 140;
// With so many captures a position has about 20 pieces, as in engines' games.
constexpr double kCaptureChance = 0.15;

int piece_lead(const chess::Position& position, chess::Color side) {
    return chess::count(position.pieces(side)) - chess::count(position.pieces(chess::opposite(side)));
}

// The moves are random, and the score is the mover's lead in pieces.
std::string random_game(Random& random) {
    chess::Game game;
    chess::PgnWriter writer(game.start());
    while (game.moves().size() < kBuiltInPlies && game.ending() == chess::Ending::none) {
        const chess::Position& position = game.position();
        chess::MoveList moves = chess::legal_captures_and_promotions(position);
        if (moves.empty() || random.uniform() >= kCaptureChance) {
            moves = chess::legal_moves(position);
        }
        const chess::Move move = moves[random.below(moves.size())];
        writer.add_move(move);
        writer.add_comment(
            fmt::format("{:+.2f}/1 0.001s", piece_lead(position, position.side_to_move()) / 2.0 + 0.05));
        game.play(move);
    }
    const int lead = piece_lead(game.position(), chess::Color::white);
    const chess::PgnResult win = lead > 0 ? chess::PgnResult::white_won : chess::PgnResult::black_won;
    const chess::PgnResult result = std::abs(lead) < 3 ? chess::PgnResult::drawn : win;
    writer.add_tag("Event", "bench-threads");
    writer.add_tag("Result", chess::result_text(result));
    return writer.finish(result);
}

}  // namespace

InputFile built_in_games(const Family& family, const Options& options) {
    data::TemporaryFile games("the built-in games");
    Random random(1);
    for (size_t game = 0; game < kBuiltInGames; ++game) {
        const std::string text = random_game(random);
        games.append(std::as_bytes(std::span(text)));
    }
    InputFile pgn = games.reopen();
    if (!family.own_data) {
        return pgn;
    }
    // A family's last format is a single file. It has a name only until it is open.
    const std::string path =
        fmt::format("{}/bench-threads-{:016x}", data::TemporaryFile::folder(), unpredictable_number());
    Log silent;
    family.own_data->convert({.inputs = {fmt::format("/proc/self/fd/{}", pgn.descriptor())},
                              .output = path,
                              .input_format = "pgn",
                              .output_format = family.own_data->format_names().back()},
                             options, silent);
    InputFile records(path);
    std::filesystem::remove(path);
    return records;
}

}  // namespace plyline::bench
