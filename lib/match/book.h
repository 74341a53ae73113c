// The openings of an EPD or PGN file, checked once and kept compactly, since books reach a million lines.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "chess/game.h"
#include "core/byte_reader.h"
#include "core/line_reader.h"
#include "core/log.h"
#include "core/tally.h"
#include "match/settings.h"

namespace plyline::match {

struct Opening {
    chess::Game game;
    bool is_chess960 = false;
};

class Book {
public:
    Book() = default;

    // A bad line or game is an Error, and so is an empty book. Finished games and impossible castling rights
    // are left out, with a warning.
    Book(const OpeningSettings& settings, Log& log);

    size_t size() const { return entries_.size(); }
    Opening opening(size_t index) const;

    // Of the openings, however the file spells them.
    uint64_t fingerprint() const;

private:
    // Each starts where the one before it ends.
    struct Entry {
        size_t fen_end = 0;
        size_t moves_end = 0;
        bool is_chess960 = false;
    };

    chess::Position read_position(std::string_view text, const LineReader& lines);
    void read_epd(ByteReader bytes);
    void read_pgn(ByteReader bytes, uint64_t most_plies);
    void add(const Opening& opening);

    std::string fens_;
    std::vector<chess::Move> moves_;
    std::vector<Entry> entries_;
    uint64_t finished_games_ = 0;
    Tally repaired_;
};

// Whether what is still to be read starts like PGN.
bool holds_pgn(ByteReader& bytes);

}  // namespace plyline::match
