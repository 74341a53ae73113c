#include "chess/pgn_reader.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "chess/pgn_movetext.h"
#include "chess/pgn_tag_line.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/utf8.h"

namespace plyline::chess {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kLongestMovetext = size_t{64} << 20;
constexpr size_t kMostTags = 1000;
constexpr size_t kLongestTag = size_t{64} << 10;
constexpr size_t kMostLinesAhead = 1000;
// A longer one may hold many games, so no search for one of them may go through all of it.
constexpr size_t kLongestOrdinaryLine = size_t{32} << 10;

// White space, and what joining files leaves between games: byte-order marks and Ctrl-Z.
std::string_view skip_filler(std::string_view text) {
    while (!text.empty()) {
        if (static_cast<unsigned char>(text.front()) <= ' ') {
            text.remove_prefix(1);
        } else if (text.starts_with("\uFEFF")) {
            text.remove_prefix(3);
        } else if (text.starts_with("\u00A0")) {
            text.remove_prefix(2);
        } else {
            break;
        }
    }
    return text;
}

std::string_view drop_final_filler(std::string_view text) {
    while (!text.empty()) {
        if (static_cast<unsigned char>(text.back()) <= ' ') {
            text.remove_suffix(1);
        } else if (text.ends_with("\uFEFF")) {
            text.remove_suffix(3);
        } else if (text.ends_with('\xA0')) {
            text.remove_suffix(text.ends_with("\u00A0") ? 2 : 1);
        } else {
            break;
        }
    }
    return text;
}

// A no-break space ends in A0, whether it is UTF-8 or Latin-1.
bool is_word_letter(char letter) {
    return static_cast<unsigned char>(letter) > ' ' && letter != ')' && letter != '\xA0';
}

std::string_view last_word(std::string_view text) {
    text = drop_final_filler(text);
    size_t start = text.size();
    while (start > 0 && is_word_letter(text[start - 1])) {
        --start;
    }
    return text.substr(start);
}

size_t find_last_letter(std::string_view text, char letter) {
    const void* found = memrchr(text.data(), letter, text.size());
    return found ? static_cast<size_t>(static_cast<const char*>(found) - text.data()) : kNowhere;
}

// Where movetext stops being moves: at a comment of either kind, or at the next game's tag.
size_t find_end_of_moves(std::string_view text, size_t from) {
    while (from < text.size() && text[from] != '{' && text[from] != ';' &&
           (text[from] != '[' || !starts_with_tag(text.substr(from)))) {
        ++from;
    }
    return from;
}

// Where a tag after `from` ends the text, or else the text's size.
size_t find_last_tag(std::string_view text, size_t from) {
    const size_t bracket = text.ends_with("\"]") ? text.rfind('[') : kNowhere;
    return bracket != kNowhere && bracket > from && starts_with_tag(text.substr(bracket)) ? bracket
                                                                                          : text.size();
}

}  // namespace

PgnReader::PgnReader(ByteReader bytes, PgnContent content, const PgnPlace& start)
    : lines_(std::move(bytes), start.lines),
      content_(content),
      game_{.number = start.games},
      first_byte_(start.bytes),
      line_number_(start.lines) {}

std::string PgnReader::where() const {
    return where_in_pgn(name(), game_.number, game_.line);
}

std::optional<PgnPlace> PgnReader::place() const {
    if (rest_.empty() || rest_.size() != line_size_ || !lines_ahead_.empty()) {
        return std::nullopt;
    }
    return PgnPlace{line_offset(), line_number_ - 1, game_.number};
}

const PgnGame* PgnReader::next() {
    while (read_game()) {
        if (game_.tags.size() > 0 || starts_like_game_) {
            ++game_.number;
            return &game_;
        }
    }
    return nullptr;
}

bool PgnReader::fetch_line() {
    const auto begin_line = [&](std::string_view line) {
        const bool is_escaped = !is_in_comment_ && line.starts_with('%');
        rest_ = line.substr(is_escaped ? line.size() : 0);
        line_size_ = line.size();
        ++line_number_;
    };
    if (!lines_ahead_.empty()) {
        held_line_ = std::move(lines_ahead_.front());
        lines_ahead_.pop_front();
        begin_line(held_line_);
        return true;
    }
    const std::optional<std::string_view> line = lines_.next();
    if (line) {
        begin_line(*line);
    }
    return line.has_value();
}

bool PgnReader::read_game() {
    game_.line = 0;
    game_.tags.clear();
    game_.movetext.clear();
    game_.has_movetext = false;
    game_.final_token.reset();
    game_.damage.clear();
    starts_like_game_ = false;
    while (!rest_.empty() || fetch_line()) {
        if (!rest_.empty() && rest_.front() != '[') {
            rest_.remove_prefix(rest_.size() - skip_filler(rest_).size());
        }
        if (!rest_.empty() && !take_piece()) {
            break;
        }
    }
    if (std::exchange(is_in_comment_, false)) {
        game_.damage = "a comment is never closed";
    }
    return game_.line != 0;
}

// Takes a tag or some movetext from the current line. Returns false, and takes nothing, at the next game.
bool PgnReader::take_piece() {
    if (is_in_comment_) {
        if (starts_with_tag(rest_) && !comment_closes()) {
            return false;
        }
    } else if (rest_.front() == '[' && !game_.has_movetext) {
        return take_tag();
    } else if (rest_.front() == ';' && !game_.has_movetext) {
        rest_ = {};
        return true;
    } else if (starts_with_tag(rest_) || (game_.final_token && rest_.starts_with("1."))) {
        return false;
    }
    take_movetext();
    return true;
}

void PgnReader::note_line() {
    if (game_.line == 0) {
        game_.line = line_number_;
    }
}

bool PgnReader::take_tag() {
    note_line();
    const std::optional<TagOnLine> tag = parse_tag(rest_, unescaped_);
    if (!tag) {
        game_.damage = fmt::format("line {} is not a whole tag: {}", line_number_, quote(rest_));
        starts_like_game_ = starts_like_game_ || starts_with_tag(rest_);
        rest_ = {};
        return true;
    }
    if (game_.tags.find(tag->name)) {
        return false;
    }
    if (game_.tags.size() == kMostTags || tag->name.size() + tag->value.size() > kLongestTag) {
        throw Error("{}: line {}: a game may have at most {} tags, of {} each; is this a PGN file?", name(),
                    line_number_, format_count(kMostTags), format_bytes(kLongestTag));
    }
    game_.tags.add(tag->name, tag->value);
    rest_.remove_prefix(rest_.size() - tag->rest.size());
    return true;
}

void PgnReader::take_movetext() {
    note_line();
    if (game_.tags.size() == 0 && !is_in_comment_ && rest_.starts_with("1.")) {
        starts_like_game_ = true;
    }
    game_.has_movetext = true;
    const size_t taken = scan_movetext();
    if (content_ == PgnContent::tags_and_movetext) {
        if (game_.movetext.size() > kLongestMovetext) {
            throw Error("{}: line {}: no game is this long, over {}; is this a PGN file?", name(),
                        line_number_, format_bytes(kLongestMovetext));
        }
        game_.movetext.append(rest_.substr(0, taken)).push_back('\n');
    }
    rest_.remove_prefix(taken);
}

// Follows the comments of the current line and notes a final token. Returns how much of it is this game's.
size_t PgnReader::scan_movetext() {
    size_t at = 0;
    // Braces do not nest, so on an ordinary line nothing before the last but one comment's end matters.
    const size_t opening = line_size_ <= kLongestOrdinaryLine ? find_last_letter(rest_, '{') : kNowhere;
    if (opening != kNowhere) {
        const size_t closing = find_last_letter(rest_.substr(0, opening), '}');
        if (closing != kNowhere && rest_.find(';') == kNowhere && rest_.find('"') == kNowhere) {
            at = closing;
            is_in_comment_ = true;
        }
    }
    while (true) {
        if (is_in_comment_) {
            const size_t closing = rest_.find('}', at);
            if (closing == kNowhere) {
                return find_last_tag(rest_, at);
            }
            at = closing + 1;
            is_in_comment_ = false;
        }
        const size_t end = find_end_of_moves(rest_, at);
        if (const std::string_view word = last_word(rest_.substr(at, end - at)); !word.empty()) {
            game_.final_token = parse_pgn_result(result_in_word(word));
        }
        if (end == rest_.size() || rest_[end] == ';') {
            return rest_.size();
        }
        if (rest_[end] == '[') {
            return end;
        }
        at = end;
        is_in_comment_ = true;
    }
}

// A tag starts the current line, inside a comment. Either the comment quotes it, or the file was cut in the
// comment and another joined on. The next brace tells which.
bool PgnReader::comment_closes() {
    held_line_ = std::string(rest_);
    rest_ = held_line_;
    std::string_view line = rest_;
    // Of the lines that an earlier call has read, only the last can have a brace.
    for (size_t ahead = std::max<size_t>(lines_ahead_.size(), 1) - 1; ahead < kMostLinesAhead; ++ahead) {
        if (const size_t brace = std::min(line.find('{'), line.find('}')); brace != kNowhere) {
            return line[brace] == '}';
        }
        if (line.size() > kLongestOrdinaryLine) {
            break;
        }
        if (ahead == lines_ahead_.size()) {
            const std::optional<std::string_view> fresh = lines_.next();
            if (!fresh) {
                break;
            }
            lines_ahead_.emplace_back(*fresh);
        }
        line = lines_ahead_[ahead];
    }
    return false;
}

std::string where_in_pgn(std::string_view name, uint64_t game, uint64_t line) {
    return fmt::format("{}: game {} (line {})", name, game, line);
}

bool starts_like_pgn(std::string_view start) {
    std::string text = decode_start(start);
    std::ranges::replace(text, '\r', '\n');
    for (const std::string_view line : split(text, '\n')) {
        if (starts_with_tag(skip_filler(line))) {
            return true;
        }
        if (std::ranges::any_of(line, [](char letter) { return letter > 0 && letter < '\t'; })) {
            return false;
        }
    }
    return false;
}

}  // namespace plyline::chess
