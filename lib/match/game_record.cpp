#include "match/game_record.h"

#include <algorithm>
#include <charconv>
#include <ctime>

#include "chess/fen.h"
#include "chess/match_tags.h"
#include "chess/pgn_writer.h"
#include "chess/san.h"
#include "chess/uci_move.h"
#include "core/checksum.h"
#include "core/error.h"
#include "match/local_time.h"
#include "match/position_text.h"

namespace plyline::match {
namespace {

using chess::kMatchTag;
using chess::kSignatureTags;

// Only where a forfeit is drawn, so that the result does not tell whose it was.
constexpr std::string_view kForfeitTag = "Forfeit";

// The values of the Termination tag, by Fault.
constexpr std::array<std::string_view, kFaultKinds> kTerminations = {"time forfeit", "illegal move",
                                                                     "abandoned", "stalled connection"};

std::string_view termination_of(const PlayedGame& played) {
    if (played.fault) {
        return kTerminations[static_cast<size_t>(*played.fault)];
    }
    return played.is_adjudicated ? "adjudication" : "normal";
}

// In pawns, or in plies to mate.
std::string score_text(const Score& score) {
    const int64_t size = std::abs(score.value);
    const char sign = score.value < 0 ? '-' : '+';
    if (score.unit == Score::Unit::moves_to_mate) {
        return fmt::format("{}M{}", sign, score.plies_to_mate());
    }
    return size == 0 ? "0.00" : fmt::format("{}{}.{:02}", sign, size / 100, size % 100);
}

std::string thought_text(const Thought& thought) {
    const SearchSummary& summary = thought.summary;
    std::string text =
        summary.score() ? fmt::format("{}/{} ", score_text(*summary.score()), summary.depth()) : "";
    fmt::format_to(std::back_inserter(text), "{:.3f}s{}", thought.seconds, thought.details);
    return text;
}

// SAN with the whole square of origin: Ng1f3, e4xd5, e7e8=Q+.
std::string to_lan(const chess::Position& position, chess::Move move) {
    std::string san = to_san(position, move);
    if (san.starts_with('O')) {
        return san;
    }
    const std::string squares = to_uci(move);
    return fmt::format("{}{}{}{}", san.substr(0, std::isupper(san.front()) != 0 ? 1 : 0),
                       squares.substr(0, 2), position.is_capture(move) ? "x" : "",
                       san.substr(san.rfind(squares.substr(2, 2))));
}

std::string move_text(const chess::Position& position, chess::Move move, bool is_chess960,
                      Notation notation) {
    switch (notation) {
        case Notation::lan:
            return to_lan(position, move);
        case Notation::uci:
            return to_uci(move, is_chess960);
        case Notation::san:
            break;
    }
    return to_san(position, move);
}

void add_movetext(chess::PgnWriter& writer, const PlayedGame& played, const PgnSettings& settings) {
    const std::vector<chess::Move>& moves = played.game.moves();
    const std::string reason =
        played.reason + (played.fault == Fault::illegal_move ? ": " + played.fault_evidence : "");
    const size_t book_plies = moves.size() - played.thoughts.size();
    for (size_t ply = 0; ply < moves.size(); ++ply) {
        writer.add_move(moves[ply],
                        move_text(writer.position(), moves[ply], played.is_chess960, settings.notation));
        if (settings.has_comments) {
            const std::string text =
                ply < book_plies ? "book" : thought_text(played.thoughts[ply - book_plies]);
            writer.add_comment(ply + 1 < moves.size() ? text : fmt::format("{}, {}", text, reason));
        }
    }
    if (settings.has_comments && moves.empty()) {
        writer.add_comment(reason);
    }
}

void add_engine_and_time_tags(chess::PgnWriter& writer, const PlayedGame& played, const Player& white,
                              const Player& black) {
    constexpr const char* kMoment = "%Y-%m-%dT%H:%M:%S %z";
    const std::time_t now = std::time(nullptr);
    const std::array<std::pair<std::string_view, std::string>, 7> tags = {
        {{"EngineWhiteName", white.own_name},
         {"EngineWhiteAuthor", white.author},
         {"EngineBlackName", black.own_name},
         {"EngineBlackAuthor", black.author},
         {"GameDuration", duration_text(now - played.started)},
         {"GameStartTime", local_time(kMoment, played.started)},
         {"GameEndTime", local_time(kMoment, now)}}};
    for (const auto& [name, value] : tags) {
        if (!value.empty()) {
            writer.add_tag(name, value);
        }
    }
}

uint64_t take_record_field(std::string_view& fields, int base, std::string_view tag = kMatchTag) {
    const std::string_view word = take_word(fields);
    uint64_t value = 0;
    const auto [end, failure] = std::from_chars(word.data(), word.data() + word.size(), value, base);
    if (failure != std::errc() || end != word.data() + word.size()) {
        throw Error("its {} tag is damaged", tag);
    }
    return value;
}

}  // namespace

GameRecord record_of(const PlayedGame& played, const MatchIdentity& match, uint64_t game) {
    const uint64_t start = checksum(to_fen(played.game.start()));
    return {match,         game,         checksum(std::as_bytes(std::span(played.game.moves())), start),
            played.result, played.fault, played.side_at_fault};
}

std::optional<GameRecord> read_record(const chess::PgnGame& game) {
    std::optional<std::string_view> fields = game.tags.find(kMatchTag);
    if (!fields) {
        return std::nullopt;
    }
    GameRecord record;
    record.match.version = take_record_field(*fields, 10);
    if (record.match.version == 0 || record.match.version > kMatchVersion) {
        throw Error("its {} tag has version {}, and this match-run reads versions up to {}", kMatchTag,
                    record.match.version, kMatchVersion);
    }
    record.match.fingerprint = take_record_field(*fields, 16);
    record.match.seed = take_record_field(*fields, 10);
    const uint64_t number = take_record_field(*fields, 10);
    record.game = number - 1;
    record.moves_checksum = take_record_field(*fields, 16);
    record.result = game.result().value_or(chess::PgnResult::unfinished);
    if (number == 0 || record.result == chess::PgnResult::unfinished) {
        throw Error("it has a {} tag but no number or no result", kMatchTag);
    }
    const auto* termination = std::ranges::find(kTerminations, game.tags.find("Termination").value_or(""));
    if (termination != kTerminations.end()) {
        record.fault = static_cast<Fault>(termination - kTerminations.begin());
        const bool is_blacks =
            record.result == chess::PgnResult::white_won || game.tags.find(kForfeitTag) == "Black";
        record.side_at_fault = is_blacks ? chess::Color::black : chess::Color::white;
    }
    for (size_t side = 0; side < kSignatureTags.size(); ++side) {
        std::string_view signature = game.tags.find(kSignatureTags[side]).value_or("0");
        record.signatures[side] = take_record_field(signature, 16, kSignatureTags[side]);
    }
    return record;
}

std::string signature_text(const Player& player) {
    return fmt::format("{:016x}", player.signature);
}

std::string game_pgn(const PlayedGame& played, const GameRecord& record, const Fixture& fixture,
                     const Player& white, const Player& black, const PgnSettings& settings) {
    const chess::Position& start = played.game.start();
    chess::PgnWriter writer(start);
    writer.add_tag("Event", settings.event);
    writer.add_tag("Site", settings.site);
    writer.add_tag("Date", local_time("%Y.%m.%d"));
    writer.add_tag("Round", std::to_string(fixture.pair + 1));
    writer.add_tag("White", white.name);
    writer.add_tag("Black", black.name);
    writer.add_tag("Result", chess::result_text(played.result));
    writer.add_tag(kMatchTag,
                   fmt::format("{} {:016x} {} {} {:016x}", record.match.version, record.match.fingerprint,
                               record.match.seed, record.game + 1, record.moves_checksum));
    writer.add_tag(kSignatureTags[0], signature_text(white));
    writer.add_tag(kSignatureTags[1], signature_text(black));
    if (played.is_chess960) {
        writer.add_tag("Variant", "Chess960");
    }
    if (played.is_chess960 || start != chess::Position::start()) {
        writer.add_tag("SetUp", "1");
        writer.add_tag("FEN", to_fen(start));
    }
    if (settings.has_comments) {
        add_engine_and_time_tags(writer, played, white, black);
    }
    const std::string white_control = time_control_tag(white.settings.limits);
    const std::string black_control = time_control_tag(black.settings.limits);
    if (white_control == black_control) {
        writer.add_tag("TimeControl", white_control);
    } else {
        writer.add_tag("WhiteTimeControl", white_control);
        writer.add_tag("BlackTimeControl", black_control);
    }
    writer.add_tag("PlyCount", std::to_string(played.game.moves().size()));
    writer.add_tag("Termination", termination_of(played));
    if (played.fault && played.result == chess::PgnResult::drawn) {
        writer.add_tag(kForfeitTag, color_name(played.side_at_fault));
    }
    add_movetext(writer, played, settings);
    return writer.finish(played.result);
}

std::string final_epd(const PlayedGame& played) {
    const chess::Position& position = played.game.position();
    const std::string fen = engine_fen(position, played.is_chess960);
    return fmt::format("{} hmvc {}; fmvn {};", fen.substr(0, fen.rfind(' ', fen.rfind(' ') - 1)),
                       position.halfmove_clock(), position.fullmove_number());
}

}  // namespace plyline::match
