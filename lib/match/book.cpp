#include "match/book.h"

#include "chess/epd.h"
#include "chess/fen.h"
#include "chess/pgn_files.h"
#include "chess/pgn_reader.h"
#include "chess/pgn_replay.h"
#include "core/bytes.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/line_reader.h"
#include "core/signals.h"
#include "core/text.h"

namespace plyline::match {
namespace {

constexpr std::string_view kRepairedKind = "with no king or rook in place";

bool is_epd(std::string_view text) {
    try {
        chess::parse_epd(text);
        return true;
    } catch (const Error&) {
        return false;
    }
}

// The FEN or EPD without the castling rights that its kings and rooks do not allow, as books of odds games
// have them. Nothing if it has another fault.
std::optional<std::string> without_false_castling(std::string_view text) {
    const std::vector<std::string_view> fields = split_words(text);
    if (fields.size() < 3 || fields[2].find_first_not_of("KQkq") != std::string_view::npos) {
        return std::nullopt;
    }
    std::string rights;
    for (const char right : fields[2]) {
        if (is_epd(fmt::format("{} {} {} -", fields[0], fields[1], right))) {
            rights += right;
        }
    }
    std::string repaired(text);
    repaired.replace(fields[2].data() - text.data(), fields[2].size(), rights.empty() ? "-" : rights);
    return is_epd(repaired) ? std::optional(repaired) : std::nullopt;
}

chess::PgnGame with_fen(chess::PgnGame game, std::string_view fen) {
    const chess::PgnTags tags = std::exchange(game.tags, {});
    for (size_t tag = 0; tag < tags.size(); ++tag) {
        game.tags.add(tags.name(tag), tags.name(tag) == "FEN" ? fen : tags.value(tag));
    }
    return game;
}

}  // namespace

bool holds_pgn(ByteReader& bytes) {
    constexpr size_t kBytesToJudge = 4096;
    const std::span<const std::byte> start = bytes.peek(kBytesToJudge);
    return chess::starts_like_pgn(as_text(start));
}

Book::Book(const OpeningSettings& settings, Log& log) {
    ByteReader bytes(settings.file, chess::book_contents());
    const std::string name = bytes.name();
    const bool seems_pgn = holds_pgn(bytes) || to_lower(name).ends_with(".pgn");
    if (settings.format == BookFormat::by_content ? seems_pgn : settings.format == BookFormat::pgn) {
        read_pgn(std::move(bytes), settings.book_plies);
    } else {
        read_epd(std::move(bytes));
    }
    if (entries_.empty() && settings.format == BookFormat::pgn && !seems_pgn) {
        throw Error("{}: it is not PGN; try format=epd", name);
    }
    if (entries_.empty()) {
        throw Error("{}: it has no openings{}", name,
                    finished_games_ > 0 ? " in which the game goes on" : "");
    }
    for (const std::string& line : repaired_.lines("opening")) {
        log.warn("dropped a castling right in {}", line);
    }
    if (finished_games_ > 0) {
        log.warn("{}: left out {} openings in which the game is already over", name, finished_games_);
    }
}

chess::Position Book::read_position(std::string_view text, const LineReader& lines) {
    try {
        return chess::parse_epd(text);
    } catch (const Error&) {
        const std::optional<std::string> repaired = without_false_castling(text);
        if (!repaired) {
            throw;
        }
        repaired_.add(kRepairedKind, [&] { return lines.where(); });
        return chess::parse_epd(*repaired);
    }
}

void Book::read_epd(ByteReader bytes) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    constexpr std::string_view kDosEndOfFile = "\x1A";
    LineReader lines(std::move(bytes));
    while (const auto line = lines.next()) {
        // Files joined by cat have a mark in the middle.
        const std::string_view text =
            trim(line->substr(line->starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
        if (text.empty() || text.starts_with('#') || text == kDosEndOfFile) {
            continue;
        }
        try {
            const chess::Position position = read_position(text, lines);
            add({chess::Game(position), position.needs_chess960()});
        } catch (const Error& error) {
            throw Error("{}: {}", lines.where(), error.what());
        }
    }
}

void Book::read_pgn(ByteReader bytes, uint64_t most_plies) {
    chess::PgnReader games(std::move(bytes));
    while (const chess::PgnGame* game = games.next()) {
        // The line may point into the game that it was read from.
        chess::PgnGame repaired;
        chess::PgnMainLine line = chess::replay_main_line(*game);
        if (line.fault == chess::PgnFault::bad_fen) {
            if (const auto fen = without_false_castling(game->tags.find("FEN").value_or(""))) {
                repaired = with_fen(*game, *fen);
                line = chess::replay_main_line(repaired);
                repaired_.add(kRepairedKind, [&] { return games.where(); });
            }
        }
        const bool is_move_at_fault =
            line.fault == chess::PgnFault::bad_move || line.fault == chess::PgnFault::null_move;
        if (is_move_at_fault ? line.moves.size() < most_plies : line.fault != chess::PgnFault::none) {
            throw Error("{}: {}", games.where(), line.fault_text);
        }
        Opening opening{chess::Game(line.start), line.is_chess960};
        for (size_t ply = 0; ply < std::min<uint64_t>(line.moves.size(), most_plies); ++ply) {
            opening.game.play(line.moves[ply].move);
        }
        add(opening);
    }
}

void Book::add(const Opening& opening) {
    throw_if_stopped();
    if (opening.game.ending() != chess::Ending::none) {
        ++finished_games_;
        return;
    }
    append_fen(fens_, opening.game.start());
    moves_.insert(moves_.end(), opening.game.moves().begin(), opening.game.moves().end());
    entries_.push_back({fens_.size(), moves_.size(), opening.is_chess960});
}

Opening Book::opening(size_t index) const {
    const Entry before = index > 0 ? entries_[index - 1] : Entry();
    const Entry& entry = entries_[index];
    const std::string fen = fens_.substr(before.fen_end, entry.fen_end - before.fen_end);
    Opening opening{chess::Game(chess::parse_fen(fen)), entry.is_chess960};
    for (size_t move = before.moves_end; move < entry.moves_end; ++move) {
        opening.game.play(moves_[move]);
    }
    return opening;
}

uint64_t Book::fingerprint() const {
    return checksum(std::as_bytes(std::span(moves_)), checksum(fens_));
}

}  // namespace plyline::match
