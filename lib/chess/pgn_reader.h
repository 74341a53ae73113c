// The games of a PGN file or pipe, one at a time, as people really save them.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "chess/pgn_game.h"
#include "core/byte_reader.h"
#include "core/line_reader.h"

namespace plyline::chess {

enum class PgnContent { tags_only, tags_and_movetext };

// A game ends at a tag that follows movetext, at a tag name that it already has, or at a first move after
// its final token. Text that has no tags and does not start like a game, such as a title, is passed over.
class PgnReader {
public:
    // "-" is standard input. Gzip, zstd and UTF-16 are known by their content.
    explicit PgnReader(const std::string& path, PgnContent content = PgnContent::tags_and_movetext)
        : PgnReader(ByteReader(path), content) {}
    explicit PgnReader(ByteReader bytes, PgnContent content = PgnContent::tags_and_movetext);

    // Null at the end. Valid until the next call.
    const PgnGame* next();

    const std::string& name() const { return lines_.name(); }

    // "NAME: game N (line N)", to start a message about the last game.
    std::string where() const;

private:
    bool fetch_line();
    bool read_game();
    bool take_piece();
    bool take_tag();
    void take_movetext();
    size_t scan_movetext();
    bool comment_closes();
    void note_line();

    LineReader lines_;
    PgnContent content_;
    PgnGame game_;
    std::string_view rest_;  // What is left of the current line.
    uint64_t line_number_ = 0;
    bool is_in_comment_ = false;
    bool starts_like_game_ = false;
    // Lines read ahead to learn whether a comment ever closes, and the current line meanwhile.
    std::deque<std::string> lines_ahead_;
    std::string held_line_;
    std::string unescaped_;
};

// Whether a file that starts with these bytes is PGN.
bool starts_like_pgn(std::string_view start);

}  // namespace plyline::chess
