// The games of a PGN file or pipe, one at a time, as people really save them.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "chess/pgn_game.h"
#include "core/byte_reader.h"
#include "core/line_reader.h"

namespace plyline::chess {

enum class PgnContent { tags_only, tags_and_movetext };

// The start of a line that starts a game, by what comes before it in the file.
struct PgnPlace {
    uint64_t bytes = 0;
    uint64_t lines = 0;
    uint64_t games = 0;
};

// A game ends at a tag that follows movetext, at a tag name that it already has, or at a first move after
// its final token. Text that has no tags and does not start like a game, such as a title, is ignored.
class PgnReader {
public:
    // "-" is standard input. Compression is known by the content.
    explicit PgnReader(const std::string& path, PgnContent content = PgnContent::tags_and_movetext)
        : PgnReader(ByteReader(path), content) {}
    // `start` tells where in its file `bytes` stands.
    explicit PgnReader(ByteReader bytes, PgnContent content = PgnContent::tags_and_movetext,
                       const PgnPlace& start = {});

    // Null at the end. Valid until the next call.
    const PgnGame* next();

    const std::string& name() const { return lines_.name(); }

    // "NAME: game N (line N)", to start a message about the last game.
    std::string where() const;

    // The offset of the last line that was looked at.
    uint64_t line_offset() const { return first_byte_ + lines_.line_offset(); }

    // Where a new reader would go on just as this one will, if there is such a place after the last game.
    std::optional<PgnPlace> place() const;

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
    size_t line_size_ = 0;
    uint64_t first_byte_;
    uint64_t line_number_;
    bool is_in_comment_ = false;
    bool starts_like_game_ = false;
    // Lines read ahead to learn whether a comment ever closes, and the current line meanwhile.
    std::deque<std::string> lines_ahead_;
    std::string held_line_;
    std::string unescaped_;
};

// "NAME: game N (line N)".
std::string where_in_pgn(std::string_view name, uint64_t game, uint64_t line);

// Whether a file that starts with these bytes is PGN.
bool starts_like_pgn(std::string_view start);

}  // namespace plyline::chess
