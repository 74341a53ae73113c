// bulletformat: 32 bytes for each position, seen by the side to move.

#include "data/entry_checks.h"
#include "data/fixed_records.h"
#include "data/label_mark.h"

namespace plyline::data {
namespace {

struct BulletRecord {
    chess::Bitboard occupied;
    std::array<uint64_t, 2> pieces;  // Nibbles: the type, plus 8 for the opponent's.
    int16_t score;
    uint8_t result;  // 0 for a loss to 2 for a win.
    uint8_t king;
    uint8_t flipped_enemy_king;
    std::array<uint8_t, 2> spare;
    uint8_t label_mark;  // The last of the spare bytes.
};

// By the side to move and the piece.
constexpr std::array<std::array<uint8_t, 16>, 2> kBulletCodes = {
    {{0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13}, {8, 0, 9, 1, 10, 2, 11, 3, 12, 4, 13, 5}}};

struct BulletCodec {
    static constexpr std::string_view kName = "bulletformat";
    static constexpr size_t kRecordBytes = sizeof(BulletRecord);

    // The side to move becomes White. All the nibbles are checked and converted at once.
    static void read_sample(const std::byte* bytes, Sample& sample) {
        const auto record = load_little<BulletRecord>(bytes);
        const int size = chess::count(record.occupied);
        if (size > 32) [[unlikely]] {
            throw Error("it has more than 32 pieces");
        }
        constexpr uint64_t kOnes = 0x1111111111111111;
        const auto used = std::bit_cast<std::array<uint64_t, 2>>(kFirstNibbles[size]);
        std::array<uint64_t, 2> pieces = {};
        uint64_t unknown = 0;
        int kings = 0;
        for (size_t half = 0; half < pieces.size(); ++half) {
            const uint64_t stored = record.pieces[half] & used[half];
            unknown |= stored >> 1 & stored >> 2 & kOnes;
            kings += std::popcount(stored & stored >> 2 & kOnes);
            pieces[half] = (stored & 7 * kOnes) << 1 | (stored >> 3 & kOnes);
        }
        if (unknown != 0) [[unlikely]] {
            throw Error("it has an unknown piece");
        }
        if (record.result > 2) [[unlikely]] {
            throw Error("its result is {}, not 0, 1 or 2", int{record.result});
        }
        sample.board = PackedBoard(record.occupied, pieces);
        const auto stands = [&](chess::Piece piece, int square) {
            return square < 64 && contains(record.occupied, chess::square_at(square)) &&
                   sample.board.piece_on(chess::square_at(square)) == piece;
        };
        const int enemy_king = record.flipped_enemy_king ^ 56;
        if (kings != 2 || !stands(chess::Piece::white_king, record.king) ||
            !stands(chess::Piece::black_king, enemy_king)) [[unlikely]] {
            throw Error("its king squares disagree with its board");
        }
        sample.score = record.score;
        sample.ply = 0;
        sample.set_flags(Sample::flag_of(marked_labels(record.label_mark, record.score, record.result - 1)));
        sample.set_result(record.result - 1);
        sample.set_clock(0);
        sample.kings = {chess::square_at(record.king), chess::square_at(enemy_king)};
    }

    static Entry entry(const std::byte* bytes) {
        Sample packed;
        read_sample(bytes, packed);
        const Entry entry = {.position = packed.board.unpack(),
                             .score = packed.score,
                             .result = packed.result,
                             .labels = packed.labels()};
        check_position(entry.position);
        return entry;
    }
};

class BulletWriter final : public EntryWriter {
public:
    explicit BulletWriter(ByteWriter& file) : file_(file) {}

    bool write(const Entry& entry) override {
        if (entry.score == kNoScore) {
            ++unscored_;
            return false;
        }
        const chess::Position& position = entry.position;
        const chess::Color us = position.side_to_move();
        const int flip = 56 * index_of(us);
        const BulletRecord record = {
            .occupied = flip != 0 ? swap_bytes(position.occupied()) : position.occupied(),
            .pieces = pack_nibbles(position.board(), position.occupied(), us, kBulletCodes[index_of(us)]),
            .score = entry.score,
            .result = static_cast<uint8_t>(entry.result + 1),
            .king = static_cast<uint8_t>(index_of(position.king(us)) ^ flip),
            .flipped_enemy_king = static_cast<uint8_t>(index_of(position.king(opposite(us))) ^ flip ^ 56),
            .spare = {},
            .label_mark = mark_of(entry.labels)};
        file_.write(std::as_bytes(std::span(&record, 1)));
        has_lost_state_ = has_lost_state_ || !entry.move.is_none() || entry.ply != 0 || flip != 0 ||
                          position.castling_rooks() != 0 || position.halfmove_clock() != 0 ||
                          position.en_passant() != chess::Square::none;
        return true;
    }

    std::vector<std::string> losses() const override {
        std::vector<std::string> losses;
        if (has_lost_state_) {
            losses.emplace_back(
                "bulletformat keeps no move, ply, colour, castling right, en-passant square or clock");
        }
        if (unscored_ > 0) {
            losses.push_back(
                fmt::format("bulletformat cannot mark a position as having no score: left out {}",
                            format_count(unscored_)));
        }
        return losses;
    }

private:
    ByteWriter& file_;
    uint64_t unscored_ = 0;
    bool has_lost_state_ = false;
};

}  // namespace

Format bullet_format() {
    static_assert(BulletCodec::kRecordBytes == 32);
    Format format = FixedRecordReader<BulletCodec>::format();
    format.extensions = {".bf", ".bullet", ".bulletformat", ".data", ".bin"};
    format.detail = Detail::boards;
    format.open_writer = make_writer<BulletWriter>;
    return format;
}

}  // namespace plyline::data
