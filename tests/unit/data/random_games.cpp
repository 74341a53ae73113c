#include "random_games.h"

#include <algorithm>

#include "chess/fen.h"
#include "chess/game.h"
#include "chess/move_generation.h"
#include "core/random.h"
#include "data/block_file.h"

namespace plyline::data {
namespace {

// By type, in Stockfish's units, in which a pawn is 208.
constexpr std::array kPieceValues = {208, 640, 680, 1040, 1900, 0, 0};
constexpr int kWinningLead = 400;
constexpr int kResigningLead = 1200;
constexpr size_t kLongestGame = 220;

int material_lead(const chess::Position& position) {
    int lead = 0;
    for (const chess::Square square : chess::SquaresOf(position.occupied())) {
        const chess::Piece piece = position.piece_on(square);
        lead +=
            kPieceValues[index_of(type_of(piece))] * (color_of(piece) == position.side_to_move() ? 1 : -1);
    }
    return lead;
}

// The material won, less the piece if it can then be taken, plus chance.
chess::Move choose_move(const chess::Position& position, Random& random) {
    chess::Move best;
    int best_value = INT32_MIN;
    for (const chess::Move move : legal_moves(position)) {
        const chess::Position next = position.after(move);
        const bool is_exposed =
            (next.attackers(move.to(), next.occupied()) & next.pieces(next.side_to_move())) != 0;
        const int risk = is_exposed ? kPieceValues[index_of(type_of(next.piece_on(move.to())))] : 0;
        const int value = -material_lead(next) - risk + static_cast<int>(random.below(400));
        if (value > best_value) {
            best = move;
            best_value = value;
        }
    }
    return best;
}

void add_random_game(std::vector<Entry>& entries, Random& random) {
    const size_t first = entries.size();
    chess::Game game;
    while (game.ending() == chess::Ending::none && game.moves().size() < kLongestGame &&
           material_lead(game.position()) > -kResigningLead - (game.moves().size() < 60 ? 2000 : 0)) {
        const chess::Position& position = game.position();
        const int score = material_lead(position) + static_cast<int>(random.below(15)) - 7;
        entries.push_back({position, choose_move(position, random), static_cast<int16_t>(score),
                           static_cast<uint16_t>(position.ply())});
        game.play(entries.back().move);
    }
    const int lead =
        game.ending() == chess::Ending::checkmate ? -kWinningLead : material_lead(game.position());
    int result = std::clamp(lead / kWinningLead, -1, 1);
    for (size_t index = entries.size(); index-- > first;) {
        result = -result;
        entries[index].result = static_cast<int8_t>(result);
    }
}

}  // namespace

std::vector<Entry> random_games(size_t entries, uint64_t seed) {
    Random random(seed);
    std::vector<Entry> games;
    while (games.size() < entries) {
        add_random_game(games, random);
    }
    return games;
}

std::vector<Entry> wild_games(size_t games, uint64_t seed, std::string_view start) {
    Random random(seed);
    std::vector<Entry> entries;
    for (size_t game = 0; game < games; ++game) {
        chess::Position position = chess::parse_fen(start);
        int result = static_cast<int>(random.below(3)) - 1;
        for (int ply = 0; ply < 30 && has_legal_move(position); ++ply) {
            const chess::MoveList moves = legal_moves(position);
            entries.push_back({position, moves[random.below(moves.size())],
                               static_cast<int16_t>(random.next()), static_cast<uint16_t>(position.ply()),
                               static_cast<int8_t>(result)});
            position.play(entries.back().move);
            result = -result;
        }
    }
    return entries;
}

std::vector<std::string> write_entries(const std::string& path, const std::vector<Entry>& entries) {
    ByteWriter file(path);
    const std::unique_ptr<EntryWriter> writer = output_format(path, nullptr).open_writer(file);
    for (const Entry& entry : entries) {
        writer->write(entry);
    }
    writer->finish();
    file.commit();
    return writer->losses();
}

std::vector<Entry> read_entries(const std::string& path) {
    ByteReader bytes(path);
    const Format& format = input_format(bytes, nullptr);
    const std::unique_ptr<EntryReader> reader = format.open_reader(std::move(bytes));
    std::vector<Entry> entries;
    for (Entry entry; reader->read(entry);) {
        entries.push_back(entry);
    }
    return entries;
}

std::vector<Sample> samples_by_blocks(const std::string& path) {
    Log log;
    const BlockFile file(path, nullptr, log);
    std::vector<Sample> samples;
    for (uint64_t block = 0; block < file.blocks(); ++block) {
        file.read_block(block, [&](std::span<Sample> run) {
            samples.insert(samples.end(), run.begin(), run.end());
            return true;
        });
    }
    return samples;
}

std::vector<Sample> samples_by_entries(const std::string& path) {
    std::vector<Sample> samples;
    for (const Entry& entry : read_entries(path)) {
        samples.push_back(make_sample(entry));
    }
    return samples;
}

}  // namespace plyline::data
