#include "rating/game_batches.h"

#include <algorithm>
#include <array>
#include <utility>

#include "chess/match_tags.h"
#include "chess/pgn_files.h"
#include "chess/pgn_reader.h"
#include "chess/pgn_tag_line.h"
#include "core/bytes.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "core/utf8.h"
#include "rating/key_index.h"
#include "rating/pair_finder.h"

namespace plyline::rating {
namespace {

using chess::PgnContent;
using chess::PgnPlace;
using chess::PgnReader;

// As match-run, fastchess, cutechess and c-chess-cli write it.
bool tells_of_breakdown(const chess::PgnTags& tags) {
    constexpr std::array<std::string_view, 4> kBreakdowns = {"abandoned", "stalled connection",
                                                             "illegal move", "rules infraction"};
    const std::optional<std::string_view> termination = tags.find("Termination");
    return termination && std::ranges::count(kBreakdowns, *termination) > 0;
}

uint64_t moves_key(const chess::PgnTags& tags) {
    const std::optional<std::string_view> fields = tags.find(chess::kMatchTag);
    return fields ? checksum(fields->substr(fields->rfind(' ') + 1)) : 0;
}

struct PlaceInMatch {
    std::string_view fingerprint;
    bool is_white_first_engine = false;  // As it is in the odd games.
};

PlaceInMatch place_in_match(const chess::PgnTags& tags) {
    const std::vector<std::string_view> fields = split_words(tags.find(chess::kMatchTag).value_or(""));
    return fields.size() > 3 ? PlaceInMatch{fields[1], parse_integer(fields[3]).value_or(1) % 2 == 1}
                             : PlaceInMatch();
}

// Reads until the batch is full, the reader has seen the line at `end_byte`, or the file ends.
GameBatch read_batch(PgnReader& reader, bool finds_openings, size_t most_games, uint64_t end_byte) {
    GameBatch batch{.file = reader.name()};
    KeyIndex spellings;
    const auto number_of = [&](std::string_view name, std::string_view signature, std::string_view match,
                               std::string_view opponent, bool is_first_engine) {
        const uint32_t number = spellings.number(spelling_key(name, signature, match, opponent));
        if (number == batch.spellings.size()) {
            batch.spellings.push_back({std::string(name), std::string(signature), std::string(match),
                                       std::string(match.empty() ? "" : opponent), is_first_engine});
        }
        return number;
    };
    while (batch.games.size() < most_games && reader.line_offset() < end_byte) {
        const chess::PgnGame* game = reader.next();
        if (!game) {
            break;
        }
        const std::string_view white = game->tags.find("White").value_or("");
        const std::string_view black = game->tags.find("Black").value_or("");
        GameSummary& summary = batch.games.emplace_back();
        summary.line = game->line;
        summary.has_movetext = game->has_movetext;
        summary.is_damaged = !game->damage.empty();
        summary.has_names = !white.empty() && !black.empty() && white != "?" && black != "?";
        if (summary.has_names) {
            const auto [match, is_white_first] = place_in_match(game->tags);
            summary.white = number_of(white, game->tags.find(chess::kSignatureTags[0]).value_or(""), match,
                                      black, is_white_first);
            summary.black = number_of(black, game->tags.find(chess::kSignatureTags[1]).value_or(""), match,
                                      white, !is_white_first);
            summary.moves = moves_key(game->tags);
            summary.is_breakdown = tells_of_breakdown(game->tags);
            summary.opening = finds_openings ? PairFinder::opening_key(game->tags) : 0;
            summary.result = game->result();
            summary.is_truncated = game->has_movetext && !game->final_token;
            summary.has_conflicting_results = game->final_token && game->final_token != summary.result;
        }
    }
    return batch;
}

PgnReader reader_at(const std::string& path, const PgnPlace& place) {
    ByteReader bytes(path);
    bytes.seek(place.bytes);
    return PgnReader(std::move(bytes), PgnContent::tags_only, place);
}

// Where in the text a tag first follows an empty line.
std::optional<size_t> find_likely_game(std::string_view text) {
    for (size_t at = text.find('['); at != std::string_view::npos; at = text.find('[', at + 1)) {
        const std::string_view before = text.substr(0, at);
        if ((before.ends_with("\n\n") || before.ends_with("\n\r\n")) &&
            chess::starts_with_tag(text.substr(at))) {
            return at;
        }
    }
    return std::nullopt;
}

// Rising offsets, from 0, at which games seem to start.
std::vector<uint64_t> guess_cuts(const InputFile& file, uint64_t piece_bytes) {
    constexpr uint64_t kLongestSearch = uint64_t{32} << 10;
    std::string window(std::min(kLongestSearch, piece_bytes), '\0');
    std::vector<uint64_t> cuts = {0};
    for (uint64_t offset = piece_bytes; offset + window.size() <= file.size(); offset += piece_bytes) {
        file.read_at(offset, std::as_writable_bytes(std::span(window)));
        if (const std::optional<size_t> start = find_likely_game(window)) {
            cuts.push_back(offset + *start);
        }
    }
    return cuts;
}

struct Piece {
    GameBatch batch;
    // Its lines and games are those of the piece alone. None if no game started at the next cut after all.
    std::optional<PgnPlace> end;
};

Piece read_piece(const std::string& path, uint64_t first_byte, uint64_t end_byte, bool finds_openings) {
    try {
        PgnReader reader = reader_at(path, {.bytes = first_byte});
        Piece piece{read_batch(reader, finds_openings, SIZE_MAX, end_byte), reader.place()};
        return piece.end && piece.end->bytes == end_byte ? std::move(piece) : Piece();
    } catch (const Error&) {
        return {};  // It is met again by the reader that knows the line numbers.
    }
}

// A cut is only a guess, for it may be among a game's tags or in a comment. It is proved when the reader of
// the piece before it ends a game just there. Returns the last proved cut, up to which all is handed over.
PgnPlace read_pieces(const std::string& path, const std::vector<uint64_t>& cuts,
                     const BatchSettings& settings, const BatchTaker& take) {
    constexpr size_t kPiecesPerThread = 4;
    PgnPlace reached;
    bool is_proved = true;
    const auto hand_over = [&](std::vector<Piece>& pieces) {
        for (auto& [batch, end] : pieces) {
            if (!end) {
                is_proved = false;
                return;
            }
            batch.games_before = reached.games;
            batch.lines_before = reached.lines;
            take(batch);
            reached = {end->bytes, reached.lines + end->lines, reached.games + end->games};
        }
    };
    // One task hands over the last round's pieces while the others read the next.
    ThreadPool pool(std::min(settings.threads, cuts.size()));
    std::vector<Piece> ready;
    size_t first = 0;
    do {
        std::vector<Piece> fresh(std::min(kPiecesPerThread * pool.size(), cuts.size() - 1 - first));
        pool.run(1 + fresh.size(), [&](size_t task, size_t /*thread*/) {
            if (task == 0) {
                hand_over(ready);
            } else {
                fresh[task - 1] =
                    read_piece(path, cuts[first + task - 1], cuts[first + task], settings.finds_openings);
            }
        });
        first += fresh.size();
        ready = std::move(fresh);
    } while (is_proved && !ready.empty());
    return reached;
}

}  // namespace

uint64_t spelling_key(std::string_view name, std::string_view signature, std::string_view match,
                      std::string_view opponent) {
    const uint64_t meeting = match.empty() ? 0 : checksum(match, checksum(opponent));
    return checksum(name, signature.empty() ? meeting : checksum(signature, meeting));
}

void read_game_batches(const std::string& path, const BatchSettings& settings, const BatchTaker& take) {
    ByteReader bytes(path, chess::pgn_contents());
    PgnPlace start;
    if (settings.threads > 1 && path != "-" && bytes.file().is_regular() && !bytes.is_compressed() &&
        marked_encoding(as_text(bytes.peek(4))) == nullptr) {
        start = read_pieces(path, guess_cuts(bytes.file(), settings.piece_bytes), settings, take);
        bytes.seek(start.bytes);
    }
    PgnReader reader(std::move(bytes), PgnContent::tags_only, start);
    uint64_t games = start.games;
    for (bool is_full = true; is_full;) {
        GameBatch batch = read_batch(reader, settings.finds_openings, kBatchGames, UINT64_MAX);
        batch.games_before = games;
        take(batch);
        games += batch.games.size();
        is_full = batch.games.size() == kBatchGames;
    }
    if (games == 0) {
        throw Error("{}: no games; is this a PGN file?", reader.name());
    }
}

}  // namespace plyline::rating
