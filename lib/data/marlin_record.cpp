#include "data/marlin_record.h"

#include <bit>

#include "core/bytes.h"
#include "data/entry_checks.h"
#include "data/label_mark.h"
#include "data/white_view.h"

namespace plyline::data {
namespace {

struct MarlinRecord {
    static constexpr unsigned kCastlingRook = 6;
    static constexpr unsigned kBlackPiece = 8;
    static constexpr unsigned kMoverShift = 7;

    chess::Bitboard occupied;
    std::array<uint64_t, 2> pieces;  // Nibbles: the type or kCastlingRook, plus kBlackPiece.
    uint8_t mover_and_en_passant;
    uint8_t halfmove_clock;
    uint16_t move_number;
    int16_t score;
    uint8_t result;      // 0 if Black won, to 2 if White did.
    uint8_t label_mark;  // The spare byte.

    chess::Color mover() const { return static_cast<chess::Color>(mover_and_en_passant >> kMoverShift); }
    chess::Square en_passant() const {
        return chess::square_at(mover_and_en_passant & ((1 << kMoverShift) - 1));
    }
};

static_assert(sizeof(MarlinRecord) == MarlinCodec::kRecordBytes);

constexpr Nibbles kEveryNibble = ~Nibbles{0} / 15;

// The square of the one piece that `marks` has a bit for.
chess::Square marked_king(chess::Bitboard occupied, Nibbles marks) {
    if (marks == 0 || (marks & (marks - 1)) != 0) [[unlikely]] {
        throw Error("each side needs exactly one king");
    }
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(marks);
    const int bit = halves[0] != 0 ? std::countr_zero(halves[0]) : 64 + std::countr_zero(halves[1]);
    return chess::nth_square(occupied, bit / 4);
}

}  // namespace

// All the nibbles are checked and converted at once.
void MarlinCodec::read_sample(const std::byte* bytes, Sample& sample) {
    const auto record = load_little<MarlinRecord>(bytes);
    const int size = chess::count(record.occupied);
    if (size > 32) [[unlikely]] {
        throw Error("it has more than 32 pieces");
    }
    const Nibbles stored = std::bit_cast<Nibbles>(record.pieces) & kFirstNibbles[size];
    const Nibbles castling_rooks = stored >> 1 & stored >> 2 & kEveryNibble;
    if ((castling_rooks & stored) != 0) [[unlikely]] {
        throw Error("it has an unknown piece");
    }
    if (record.result > 2) [[unlikely]] {
        throw Error("its result is {}, not 0, 1 or 2", int{record.result});
    }
    const Nibbles blacks = stored >> 3 & kEveryNibble;
    const Nibbles kings = stored & stored >> 2 & kEveryNibble;
    const Nibbles types = (stored & 7 * kEveryNibble) ^ castling_rooks ^ castling_rooks << 2;
    sample.board = PackedBoard(record.occupied, std::bit_cast<std::array<uint64_t, 2>>(types << 1 | blacks));
    sample.kings = {marked_king(record.occupied, kings & ~blacks),
                    marked_king(record.occupied, kings & blacks)};
    sample.score = turn_score(record.score, record.mover());
    sample.ply = ply_of_move_number(record.move_number, record.mover());
    const int8_t result = turn_result(record.result - 1, record.mover());
    sample.set_flags(index_of(record.mover()) |
                     Sample::flag_of(marked_labels(record.label_mark, sample.score, result)));
    sample.set_result(result);
    sample.set_clock(record.halfmove_clock);
}

Entry MarlinCodec::entry(const std::byte* bytes) {
    Sample sample;
    read_sample(bytes, sample);
    const auto record = load_little<MarlinRecord>(bytes);
    Entry entry = {.position = sample.board.unpack(),
                   .score = sample.score,
                   .ply = sample.ply,
                   .result = sample.result,
                   .labels = sample.labels()};
    chess::Position& position = entry.position;
    for (const chess::Square rook : chess::SquaresOf(position.pieces(chess::PieceType::rook))) {
        const int place = chess::count(record.occupied & squares_below(rook));
        if ((record.pieces[place / 16] >> (place % 16 * 4) & 7) == MarlinRecord::kCastlingRook) {
            position.add_castling_rook(rook);
        }
    }
    position.set_side_to_move(record.mover());
    check_position(position);
    if (const chess::Square target = record.en_passant(); target != chess::Square::none) {
        if (rank_of(target) != 2 && rank_of(target) != 5) {
            throw Error("its en-passant square is number {}", index_of(target));
        }
        position.set_en_passant(target);
    }
    position.set_halfmove_clock(record.halfmove_clock);
    position.set_fullmove_number(entry.ply / 2 + 1);
    return entry;
}

std::array<std::byte, MarlinCodec::kRecordBytes> MarlinCodec::record(const Entry& entry) {
    const chess::Position& position = entry.position;
    const chess::Color mover = position.side_to_move();
    MarlinRecord record = {
        .occupied = position.occupied(),
        .pieces = {},
        .mover_and_en_passant = static_cast<uint8_t>(index_of(mover) << MarlinRecord::kMoverShift |
                                                     index_of(position.en_passant())),
        .halfmove_clock = static_cast<uint8_t>(position.halfmove_clock()),
        .move_number = static_cast<uint16_t>(position.fullmove_number()),
        .score = turn_score(entry.score, mover),
        .result = static_cast<uint8_t>(turn_result(entry.result, mover) + 1),
        .label_mark = mark_of(entry.labels)};
    size_t place = 0;
    for (const chess::Square square : chess::SquaresOf(record.occupied)) {
        const chess::Piece piece = position.piece_on(square);
        const uint64_t type = contains(position.castling_rooks(), square) ? MarlinRecord::kCastlingRook
                                                                          : index_of(type_of(piece));
        record.pieces[place / 16] |= (type + MarlinRecord::kBlackPiece * index_of(color_of(piece)))
                                     << (place % 16 * 4);
        ++place;
    }
    return std::bit_cast<std::array<std::byte, kRecordBytes>>(record);
}

bool MarlinCodec::starts_with_record(std::span<const std::byte> bytes) {
    // An exception for each word of a long run of zeros would take minutes.
    if (bytes.size() < kRecordBytes || load_little<chess::Bitboard>(bytes.data()) == 0) {
        return false;
    }
    try {
        entry(bytes.data());
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace plyline::data
