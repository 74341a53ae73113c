#include "datagen/gen/pgn_encoder.h"

#include <cstdlib>

#include <fmt/format.h>

#include "chess/fen.h"
#include "chess/pgn_writer.h"
#include "data/evaluation.h"
#include "match/adjudicator.h"

namespace plyline::datagen {
namespace {

// From the mover's side, as cutechess and fastchess write it.
std::string score_comment(const data::Entry& entry) {
    const int plies_to_mate = data::kStoredMate - std::abs(entry.score);
    if (plies_to_mate <= 2 * data::kLongestMate) {
        return fmt::format("{}M{}", entry.score < 0 ? '-' : '+', plies_to_mate);
    }
    return fmt::format("{:+.2f}", entry.score / 100.0);
}

std::string game_text(const GameEntries& game) {
    const data::Entry& first = game.front();
    const chess::PgnResult result = match::result_with(first.position.side_to_move(), first.result);
    chess::PgnWriter writer(first.position);
    writer.add_tag("Event", "chunk-gen");
    for (const std::string_view tag : {"Site", "Date", "Round", "White", "Black"}) {
        writer.add_tag(tag, tag == "Date" ? R"(????.??.??)" : "?");
    }
    writer.add_tag("Result", chess::result_text(result));
    if (first.position.needs_chess960()) {
        writer.add_tag("Variant", "Chess960");
    }
    writer.add_tag("SetUp", "1");
    writer.add_tag("FEN", to_fen(first.position));
    for (const data::Entry& entry : game) {
        writer.add_move(entry.move);
        if (entry.score != data::kNoScore) {
            writer.add_comment(score_comment(entry));
        }
    }
    return writer.finish(result);
}

}  // namespace

EncodedPiece encode_as_pgn(std::span<const GameEntries> games, const std::string& name) {
    ByteWriter file(InMemory{name});
    uint64_t positions = 0;
    for (const GameEntries& game : games) {
        if (!game.empty()) {
            file.write(game_text(game));
            positions += game.size();
        }
    }
    file.finish();
    return positions == 0 ? EncodedPiece() : EncodedPiece{file.take_bytes(), positions};
}

}  // namespace plyline::datagen
