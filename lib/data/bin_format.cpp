// Stockfish's .bin: 40 bytes for each entry, the position as a stream of bits.

#include "data/entry_checks.h"
#include "data/fixed_records.h"
#include "data/label_mark.h"

namespace plyline::data {
namespace {

struct BinRecord {
    std::array<uint64_t, 4> position;
    int16_t score;
    uint16_t move;
    uint16_t ply;
    int8_t result;
    uint8_t padding;
};

constexpr std::array kBinCastlingRooks = {chess::Square::h1, chess::Square::a1, chess::Square::h8,
                                          chess::Square::a8};
constexpr int kBinLongestClock = 127;
// No position reaches the last of its 32 bytes.
constexpr unsigned kBinMarkShift = 56;

// Between this format's kinds of move and ours, in either direction.
constexpr std::array kBinMoveKinds = {0, 1, 3, 2};

// The fields of a position, each low bit first.
class BinBits {
public:
    explicit BinBits(const std::array<uint64_t, 4>& words) { store_little(bytes_.data(), words); }

    int peek(int width) const {
        return static_cast<int>(load_little<uint32_t>(&bytes_[used_ / 8]) >> (used_ % 8) &
                                ((1U << width) - 1));
    }

    int take(int width) {
        const int value = peek(width);
        used_ += width;
        return value;
    }

private:
    // Room for a damaged record that puts a piece on every square.
    std::array<std::byte, 56> bytes_ = {};
    size_t used_ = 0;
};

// Writes the same. The bits gather in a register, since a load waits for the stores that it overlaps.
class BinPacker {
public:
    // At most 56 bits, which must fit the width.
    void put(uint64_t value, size_t width) {
        pending_ |= value << held_;
        held_ += width;
        store_little(&bytes_[done_], pending_);
        done_ += held_ / 8;
        pending_ >>= held_ / 8 * 8;
        held_ %= 8;
    }

    std::array<uint64_t, 4> words() const { return load_little<std::array<uint64_t, 4>>(bytes_.data()); }

private:
    std::array<std::byte, 40> bytes_ = {};
    size_t done_ = 0;
    uint64_t pending_ = 0;
    size_t held_ = 0;
};

struct BinSquareCode {
    uint8_t bits = 0;
    uint8_t width = 0;
};

// By piece. A king's square takes no room, and an empty one a bit.
constexpr auto kBinSquareCodes = [] {
    std::array<BinSquareCode, index_of(chess::Piece::none) + 1> codes = {};
    for (int piece = 0; piece < index_of(chess::Piece::white_king); ++piece) {
        codes[piece] = {static_cast<uint8_t>(1 | piece / 2 << 1 | piece % 2 << 4), 5};
    }
    codes.back().width = 1;
    return codes;
}();

// The board is stored from a8 to h1, as in a FEN, but for the kings' squares. An empty square is a 0 bit, so
// a run of them is passed in one step.
void unpack_bin_pieces(BinBits& bits, chess::Position& position) {
    constexpr int kSquares = 62;
    constexpr int kLongestRun = 24;
    const chess::Bitboard kings = swap_bytes(position.occupied());
    const int first_king = index_of(chess::lowest(kings));
    const int second_king = index_of(chess::highest(kings));
    for (int place = 0; place < kSquares;) {
        const int most = std::min(kSquares - place, kLongestRun);
        const int empty = std::countr_zero(static_cast<unsigned>(bits.peek(kLongestRun)) | 1U << most);
        bits.take(empty);
        place += empty;
        if (empty == most) {
            continue;
        }
        const int code = bits.take(5);
        const auto type = static_cast<chess::PieceType>(code >> 1 & 7);
        if (type >= chess::PieceType::king) {
            throw Error("it has an unknown piece");
        }
        const int flipped = place + (place >= first_king ? 1 : 0) + (place + 1 >= second_king ? 1 : 0);
        position.put(make_piece(static_cast<chess::Color>(code >> 4), type),
                     flip_rank(chess::square_at(flipped)));
        ++place;
    }
}

chess::Position unpack_bin_position(BinBits bits) {
    chess::Position position;
    position.set_side_to_move(static_cast<chess::Color>(bits.take(1)));
    position.put(chess::Piece::white_king, chess::square_at(bits.take(6)));
    const chess::Square black_king = chess::square_at(bits.take(6));
    if (contains(position.occupied(), black_king)) {
        throw Error("both kings stand on one square");
    }
    position.put(chess::Piece::black_king, black_king);
    unpack_bin_pieces(bits, position);
    for (const chess::Square rook : kBinCastlingRooks) {
        if (bits.take(1) != 0) {
            position.add_castling_rook(rook);
        }
    }
    check_position(position);
    check_standard_castling(position);
    if (bits.take(1) != 0) {
        position.set_en_passant(chess::square_at(bits.take(6)));
    }
    const int low_clock = bits.take(6);
    position.set_fullmove_number(bits.take(16));
    position.set_halfmove_clock(low_clock | bits.take(1) << 6);
    return position;
}

BinPacker pack_bin_position(const chess::Position& position) {
    BinPacker bits;
    bits.put(index_of(position.side_to_move()), 1);
    bits.put(index_of(position.king(chess::Color::white)), 6);
    bits.put(index_of(position.king(chess::Color::black)), 6);
    for (int rank = 7; rank >= 0; --rank) {
        uint64_t codes = 0;
        size_t width = 0;
        for (int file = 0; file < 8; ++file) {
            const BinSquareCode code =
                kBinSquareCodes[index_of(position.piece_on(chess::make_square(file, rank)))];
            codes |= uint64_t{code.bits} << width;
            width += code.width;
        }
        bits.put(codes, width);
    }
    for (const chess::Square rook : kBinCastlingRooks) {
        bits.put(contains(position.castling_rooks(), rook) ? 1 : 0, 1);
    }
    if (position.en_passant() == chess::Square::none) {
        bits.put(0, 1);
    } else {
        bits.put(1 | index_of(position.en_passant()) << 1, 7);
    }
    const int clock = std::min(position.halfmove_clock(), kBinLongestClock);
    bits.put(clock % 64, 6);
    bits.put(position.fullmove_number(), 16);
    bits.put(clock >> 6, 1);
    return bits;
}

// The kind, the promotion, and the squares from and to, in 2, 2, 6 and 6 bits.
chess::Move unpack_bin_move(int bits) {
    return chess::Move(chess::square_at(bits >> 6 & 63), chess::square_at(bits & 63),
                       static_cast<chess::MoveKind>(kBinMoveKinds[bits >> 14]),
                       static_cast<chess::PieceType>((bits >> 12 & 3) + 1));
}

uint16_t pack_bin_move(chess::Move move) {
    return static_cast<uint16_t>(kBinMoveKinds[static_cast<size_t>(move.kind())] << 14 |
                                 (index_of(move.promotion()) - 1) << 12 | index_of(move.from()) << 6 |
                                 index_of(move.to()));
}

struct BinCodec {
    static constexpr std::string_view kName = "bin";
    static constexpr size_t kRecordBytes = sizeof(BinRecord);

    static Entry entry(const std::byte* bytes) {
        const auto record = load_little<BinRecord>(bytes);
        const Entry entry = {
            unpack_bin_position(BinBits(record.position)),
            unpack_bin_move(record.move),
            record.score,
            record.ply,
            record.result,
            marked_labels(record.position.back() >> kBinMarkShift, record.score, record.result)};
        if (entry.result < -1 || entry.result > 1) {
            throw Error("its result is {}, not -1, 0 or 1", entry.result);
        }
        check_move(entry);
        return entry;
    }

    static void read_sample(const std::byte* bytes, Sample& sample) { sample = make_sample(entry(bytes)); }
};

class BinWriter final : public EntryWriter {
public:
    explicit BinWriter(ByteWriter& file) : file_(file) {}

    bool write(const Entry& entry) override {
        BinRecord record = {pack_bin_position(entry.position).words(),
                            entry.score,
                            pack_bin_move(entry.move),
                            entry.ply,
                            entry.result,
                            0xFF};
        record.position.back() |= uint64_t{mark_of(entry.labels)} << kBinMarkShift;
        file_.write(std::as_bytes(std::span(&record, 1)));
        long_clocks_ += entry.position.halfmove_clock() > kBinLongestClock ? 1 : 0;
        return true;
    }

    std::vector<std::string> losses() const override {
        if (long_clocks_ == 0) {
            return {};
        }
        return {fmt::format("bin's halfmove clock stops at {}: lowered {}", kBinLongestClock,
                            format_count(long_clocks_))};
    }

private:
    ByteWriter& file_;
    uint64_t long_clocks_ = 0;
};

}  // namespace

Format bin_format() {
    static_assert(BinCodec::kRecordBytes == 40);
    Format format = FixedRecordReader<BinCodec>::format();
    format.extensions = {".bin"};
    format.open_writer = make_writer<BinWriter>;
    return format;
}

}  // namespace plyline::data
