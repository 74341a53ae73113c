#include "chess/polyglot.h"

#include <algorithm>
#include <array>

#include "chess/polyglot_numbers.h"
#include "chess/uci_move.h"
#include "core/byte_reader.h"
#include "core/byte_source.h"
#include "core/bytes.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/numbers.h"

namespace plyline::chess {
namespace {

// An entry is a key, a move, a weight and 4 bytes for engines that learn, all big-endian.
constexpr size_t kBookEntryBytes = 16;
constexpr size_t kBookMoveOffset = 8;
constexpr size_t kBookWeightOffset = 10;
constexpr uint64_t kLargestBookBytes = uint64_t{2} << 30;

// Where each part of kPolyglotNumbers starts, after those of the pieces.
constexpr size_t kCastlingNumbers = 768;
constexpr size_t kEnPassantNumbers = 772;
constexpr size_t kWhiteToMoveNumber = 780;

uint64_t en_passant_number(Square square) {
    return kPolyglotNumbers[kEnPassantNumbers + file_of(square)];
}

// Its own key, and those that it has just after a double push whose capture is not legal.
std::vector<uint64_t> keys_in_books(const Position& position) {
    std::vector<uint64_t> keys = {polyglot_key(position)};
    if (position.en_passant() != Square::none || position.halfmove_clock() != 0) {
        return keys;
    }
    const Color us = position.side_to_move();
    const Color them = opposite(us);
    for (int file = 0; file < 8; ++file) {
        const Square target = make_square(file, relative_rank(us, 5));
        if (contains(position.pieces(them, PieceType::pawn), target + pawn_step(them)) &&
            (pawn_attacks(them, target) & position.pieces(us, PieceType::pawn)) != 0) {
            Position pushed = position;
            pushed.set_en_passant(target);
            if (pushed.en_passant() == Square::none) {
                keys.push_back(keys.front() ^ en_passant_number(target));
            }
        }
    }
    return keys;
}

// From the lowest bit: the target, the origin, and the promotion, from 1 for a knight.
std::optional<Move> legal_book_move(const Position& position, uint16_t bits) {
    constexpr std::array<std::string_view, 5> kPromotions = {"", "n", "b", "r", "q"};
    const size_t promotion = bits >> 12;
    if (promotion >= kPromotions.size()) {
        return std::nullopt;
    }
    return parse_uci(position, fmt::format("{}{}{}", square_name(square_at(bits >> 6 & 63)),
                                           square_name(square_at(bits & 63)), kPromotions[promotion]));
}

// Books are often published in several formats in one archive.
std::string kind_if_polyglot(const std::string& name, std::span<const std::byte> start) {
    const std::string kind = kind_by_extension(name, start);
    return kind == ".bin" ? kind : "";
}

}  // namespace

uint64_t polyglot_key(const Position& position) {
    uint64_t key = position.side_to_move() == Color::white ? kPolyglotNumbers[kWhiteToMoveNumber] : 0;
    for (int square = 0; square < 64; ++square) {
        if (const Piece piece = position.piece_on(square_at(square)); piece != Piece::none) {
            key ^= kPolyglotNumbers[64 * (index_of(piece) ^ 1) + square];
        }
    }
    size_t right = kCastlingNumbers;
    for (const Color color : {Color::white, Color::black}) {
        for (const CastlingSide wing : {CastlingSide::king_side, CastlingSide::queen_side}) {
            key ^= position.castling_rook(color, wing) == Square::none ? 0 : kPolyglotNumbers[right];
            ++right;
        }
    }
    return position.en_passant() == Square::none ? key : key ^ en_passant_number(position.en_passant());
}

PolyglotBook::PolyglotBook(const std::string& path) {
    ByteReader file(path, {.kind_of = kind_if_polyglot});
    if (const auto start = file.peek(ByteSource::kStartBytes); is_plain_text(start)) {
        throw Error("{}: not a Polyglot book: it is {}", file.name(), start.empty() ? "empty" : "text");
    }
    RunningChecksum content;
    std::vector<std::byte> block(4096 * kBookEntryBytes);
    uint64_t entries_read = 0;
    uint64_t last_key = 0;
    while (const size_t size = file.read(block)) {
        content.add(std::span(block).first(size));
        for (size_t offset = 0; offset + kBookEntryBytes <= size; offset += kBookEntryBytes) {
            const Entry entry = {load_big<uint64_t>(&block[offset]),
                                 load_big<uint16_t>(&block[offset + kBookMoveOffset]),
                                 load_big<uint16_t>(&block[offset + kBookWeightOffset])};
            ++entries_read;
            if (entry.key < last_key) {
                throw Error("{}: not a Polyglot book: entry {} is out of order", file.name(), entries_read);
            }
            last_key = entry.key;
            // Entries with a null key are a header.
            if (entry.key != 0 && entry.weight != 0) {
                entries_.push_back(entry);
            }
        }
        if (size % kBookEntryBytes != 0) {
            throw Error("{}: not a whole Polyglot book: it ends inside entry {}", file.name(),
                        entries_read + 1);
        }
        if (entries_read > kLargestBookBytes / kBookEntryBytes) {
            throw Error("{}: a Polyglot book may have at most {}", file.name(),
                        format_bytes(kLargestBookBytes));
        }
    }
    if (entries_.empty()) {
        throw Error("{}: as a Polyglot book, it has no move with a weight", file.name());
    }
    fingerprint_ = content.value();
}

std::optional<Move> PolyglotBook::pick(const Position& position, Random& random) const {
    std::vector<Move> moves;
    std::vector<uint64_t> running_weights;
    uint64_t total = 0;
    for (const uint64_t key : keys_in_books(position)) {
        for (const Entry& entry : std::ranges::equal_range(entries_, key, {}, &Entry::key)) {
            if (const std::optional<Move> move = legal_book_move(position, entry.move)) {
                total += entry.weight;
                moves.push_back(*move);
                running_weights.push_back(total);
            }
        }
    }
    if (moves.empty()) {
        return std::nullopt;
    }
    return moves[std::ranges::upper_bound(running_weights, random.below(total)) - running_weights.begin()];
}

}  // namespace plyline::chess
