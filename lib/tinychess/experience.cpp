#include "tinychess/experience.h"

#include <cmath>

#include "core/bytes.h"
#include "core/error.h"

namespace plyline::tinychess {
namespace {

// One sample of each tensor of the encoding.
using WireBoard = std::array<chess::Piece, 64>;
using WireCastling = chess::Bitboard;
struct WireFlags {
    chess::Color side;
    chess::Square en_passant;
    Outcome outcome;
};
struct WireMoves {
    uint16_t previous;
    uint16_t move;
    uint16_t plies_left;
};
struct WireNumbers {
    float log_probability;
    float value;
    float target;
};

// One tensor of a payload.
template <typename Value>
class Column {
public:
    Column(size_t samples, std::string_view name) : start_(tensor_offset(batch_encoding(), samples, name)) {}

    Value load(std::span<const std::byte> payload, size_t sample) const {
        return load_little<Value>(&payload[start_ + sample * sizeof(Value)]);
    }
    void store(std::span<std::byte> payload, size_t sample, const Value& value) const {
        store_little(&payload[start_ + sample * sizeof(Value)], value);
    }

private:
    size_t start_;
};

struct Columns {
    explicit Columns(size_t samples)
        : board(samples, "board"),
          castling(samples, "castling"),
          flags(samples, "flags"),
          moves(samples, "moves"),
          numbers(samples, "numbers") {}

    Column<WireBoard> board;
    Column<WireCastling> castling;
    Column<WireFlags> flags;
    Column<WireMoves> moves;
    Column<WireNumbers> numbers;
};

chess::Position build_position(const WireBoard& board, WireCastling castling, const WireFlags& flags) {
    if (flags.side > chess::Color::black || flags.en_passant > chess::Square::none ||
        flags.outcome > Outcome::adjudicated) {
        throw Error("its flags are out of range");
    }
    chess::Position position;
    for (int square = 0; square < 64; ++square) {
        if (board[square] > chess::Piece::none) {
            throw Error("its board has an unknown piece");
        }
        if (board[square] != chess::Piece::none) {
            position.put(board[square], chess::square_at(square));
        }
    }
    position.set_side_to_move(flags.side);
    for (const chess::Square rook : chess::SquaresOf(castling)) {
        position.add_castling_rook(rook);
    }
    if (const std::optional<std::string_view> defect = position.defect()) {
        throw Error("{}", *defect);
    }
    if (flags.en_passant != chess::Square::none) {
        position.set_en_passant(flags.en_passant);
    }
    return position;
}

Experience read_sample(const Columns& columns, std::span<const std::byte> payload, size_t index) {
    const WireFlags flags = columns.flags.load(payload, index);
    const WireMoves moves = columns.moves.load(payload, index);
    const WireNumbers numbers = columns.numbers.load(payload, index);
    const Experience sample = {.position = build_position(columns.board.load(payload, index),
                                                          columns.castling.load(payload, index), flags),
                               .previous = chess::Move::from_bits(moves.previous),
                               .move = chess::Move::from_bits(moves.move),
                               .log_probability = numbers.log_probability,
                               .value = numbers.value,
                               .target = numbers.target,
                               .plies_left = moves.plies_left,
                               .outcome = flags.outcome};
    if (!sample.position.is_legal(sample.move)) {
        throw Error("its move is not legal");
    }
    if (!std::isfinite(numbers.log_probability + numbers.value + numbers.target)) {
        throw Error("its probability, value or return is not finite");
    }
    return sample;
}

}  // namespace

const stream::Encoding& batch_encoding() {
    using enum stream::ElementType;
    static const stream::Encoding encoding = {"tinychess/1",
                                              {{"board", u8, {64}},
                                               {"castling", u64, {}},
                                               {"flags", u8, {3}},
                                               {"moves", u16, {3}},
                                               {"numbers", f32, {3}}}};
    return encoding;
}

void write_experience(std::span<const Experience> samples, std::span<std::byte> payload) {
    const Columns columns(samples.size());
    for (size_t index = 0; index < samples.size(); ++index) {
        const Experience& sample = samples[index];
        const chess::Position& position = sample.position;
        columns.board.store(payload, index, position.board());
        columns.castling.store(payload, index, position.castling_rooks());
        columns.flags.store(payload, index, {position.side_to_move(), position.en_passant(), sample.outcome});
        columns.moves.store(payload, index, {sample.previous.bits(), sample.move.bits(), sample.plies_left});
        columns.numbers.store(payload, index, {sample.log_probability, sample.value, sample.target});
    }
}

void read_experience(const stream::Batch& batch, std::vector<Experience>& samples) {
    const Columns columns(batch.samples);
    samples.clear();
    try {
        while (samples.size() < batch.samples) {
            samples.push_back(read_sample(columns, batch.payload, samples.size()));
        }
    } catch (const Error& cause) {
        throw Error("sample {}: {}", samples.size() + 1, cause.what());
    }
}

}  // namespace plyline::tinychess
