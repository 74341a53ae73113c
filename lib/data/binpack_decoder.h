// Follows one chain of a .binpack file, entry by entry.
#pragma once

#include "data/chain_bits.h"
#include "data/reach.h"
#include "data/sample.h"

namespace plyline::data {

// The arrays of a ChainDecoder. They are apart from it so that the compiler can keep the rest in registers.
struct ChainSquares {
    std::array<chess::Piece, 64> board;
    std::array<chess::Square, 12> last_arrival;  // By piece; only the kings' are read.

    // `target` as a set if `us` can legally capture en passant there, or else nothing.
    chess::Bitboard legal_en_passant(chess::Color us, chess::Square target) const;
};

[[noreturn]] void refuse_chain(const char* cause);

// Whatever the bytes, it yields only moves that leave a sound board, or throws Error with the bare cause.
// It keeps less than a chess::Position does, and common moves take no branch that depends on the data: a
// wrong guess would cost half as much again as the entry.
template <typename Bits>
class ChainDecoder {
public:
    // Starts at the chain's stem. Eight bytes beyond `chain` must be readable.
    ChainDecoder(std::span<const std::byte> chain, const Entry& stem, ChainSquares& squares)
        : squares_(squares),
          bytes_(chain.data()),
          bit_limit_(8 * chain.size()),
          packed_(stem.position),
          ours_(stem.position.pieces(stem.position.side_to_move())),
          unmoved_(stem.position.castling_rooks() |
                   (stem.position.pieces(chess::PieceType::king) & kKingHomes)),
          from_(stem.move.from()),
          to_(stem.move.to()),
          kind_(stem.move.kind()),
          arriving_(kind_ == chess::MoveKind::promotion
                        ? make_piece(stem.position.side_to_move(), stem.move.promotion())
                        : stem.position.piece_on(from_)),
          us_(stem.position.side_to_move()),
          score_(stem.score),
          result_(stem.result),
          label_flag_(Sample::flag_of(stem.labels)),
          clock_(static_cast<uint16_t>(stem.position.halfmove_clock())),
          ply_(stem.ply),
          last_ply_(stem.ply + chain_followers(chain.data())) {
        squares.board = stem.position.board();
        squares.last_arrival[index_of(chess::Piece::white_king)] = stem.position.king(chess::Color::white);
        squares.last_arrival[index_of(chess::Piece::black_king)] = stem.position.king(chess::Color::black);
        if (stem.move.is_none()) {
            to_ = stem.position.king(us_);  // Where no enemy stands.
        }
    }

    bool has_next() const { return ply_ != last_ply_; }
    size_t bytes_used() const { return divide_up(bits_used_, 8); }

    // Meaningless for a stem without a move.
    chess::Move move() const {
        return chess::Move(
            from_, to_, kind_,
            kind_ == chess::MoveKind::promotion ? type_of(arriving_) : chess::PieceType::knight);
    }

    int16_t score() const { return score_; }

    void write_sample(Sample& sample) const {
        sample.board = packed_;
        sample.score = score_;
        sample.ply = static_cast<uint16_t>(ply_);
        sample.set_flags(index_of(us_) + (theirs() >> index_of(to_) & 1) * Sample::kLandsOnEnemy +
                         Sample::flag_of(kind_) + label_flag_);
        sample.set_result(result_);
        sample.set_clock(clock_);
        sample.kings[0] = squares_.last_arrival[index_of(chess::Piece::white_king)];
        sample.kings[1] = squares_.last_arrival[index_of(chess::Piece::black_king)];
    }

    void advance() {
        const chess::Bitboard en_passant = play();
        ++ply_;
        result_ = static_cast<int8_t>(-result_);

        word_ = load_big<uint64_t>(bytes_ + bits_used_ / 8) << (bits_used_ % 8);
        read_move(en_passant);
        score_ = static_cast<int16_t>(read_score_change() - score_);
        if (bits_used_ > bit_limit_) [[unlikely]] {
            refuse_chain("its game runs past the end of its chunk");
        }
    }

private:
    static constexpr chess::Bitboard kKingHomes = bit(chess::Square::e1) | bit(chess::Square::e8);
    static constexpr chess::Bitboard kPawnHomes = chess::rank_squares(1) | chess::rank_squares(6);

    // By piece: the squares from which it may push twice, and those from which it may promote or castle.
    static constexpr std::array<chess::Bitboard, 12> kDoublePushers = {chess::rank_squares(1),
                                                                       chess::rank_squares(6)};
    static constexpr std::array<chess::Bitboard, 12> kSpecialMovers = {
        chess::rank_squares(6), chess::rank_squares(1), 0, 0, 0, 0, 0, 0, 0, 0,
        bit(chess::Square::e1), bit(chess::Square::e8)};

    // By the piece that moves: a pawn resets the halfmove clock.
    static constexpr std::array<int16_t, 12> kClockMasks = {0, 0, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};

    chess::Bitboard theirs() const { return packed_.occupied() ^ ours_; }

    void remove(chess::Square square) {
        squares_.board[index_of(square)] = chess::Piece::none;
        packed_.remove(square);
    }

    void put(chess::Piece piece, chess::Square square) {
        squares_.board[index_of(square)] = piece;
        squares_.last_arrival[index_of(piece)] = square;
        packed_.put(piece, square);
    }

    // Returns the square on which the next move may capture en passant, as a set.
    chess::Bitboard play() {
        chess::Bitboard survivors = theirs() & ~bit(to_);
        const auto takes_nothing = static_cast<unsigned>(survivors == theirs());
        clock_ = static_cast<uint16_t>((clock_ + 1) & -takes_nothing &
                                       kClockMasks[index_of(squares_.board[index_of(from_)])]);
        unmoved_ &= ~(bit(from_) | bit(to_));
        remove(from_);
        if (kind_ > chess::MoveKind::promotion) [[unlikely]] {
            const chess::Move special = move();
            if (kind_ == chess::MoveKind::castling) {
                remove(to_);
                put(make_piece(us_, chess::PieceType::rook), special.castled_rook());
                to_ = special.castled_king();
            } else {
                remove(special.en_passant_victim());
                survivors ^= bit(special.en_passant_victim());
            }
        }
        put(arriving_, to_);
        ours_ = survivors;
        us_ = opposite(us_);

        const chess::Bitboard pusher = bit(from_) & kDoublePushers[index_of(arriving_)];
        const chess::Bitboard pushed = bit(to_) & (pusher << 16 | pusher >> 16);
        if (((pushed << 1 | pushed >> 1) & ours_) != 0) [[unlikely]] {
            return squares_.legal_en_passant(us_, to_ + pawn_step(us_));
        }
        return 0;
    }

    unsigned take_choice(unsigned choices, const char* cause) {
        const unsigned width = Bits::choice_width(choices);
        const auto place = static_cast<unsigned>(word_ >> 32 << width >> 32);
        word_ <<= width;
        bits_used_ += width;
        if (place >= choices) [[unlikely]] {
            refuse_chain(cause);
        }
        return place;
    }

    unsigned take_option(unsigned options) {
        return take_choice(options, "its move is not one that the piece can make");
    }

    void read_move(chess::Bitboard en_passant) {
        from_ = Bits::nth_square(
            ours_, take_choice(chess::count(ours_), "its move is by a piece that is not there"));
        arriving_ = squares_.board[index_of(from_)];
        kind_ = chess::MoveKind::plain;
        const Reach& reach = reaches_[index_of(arriving_)][index_of(from_)];
        const chess::Bitboard targets = reached_squares(reach, from_, ours_, theirs());
        const chess::Bitboard special =
            bit(from_) & kSpecialMovers[index_of(arriving_)] & (unmoved_ | kPawnHomes);
        if ((special | en_passant) == 0) [[likely]] {
            choose_target(targets, take_option(chess::count(targets)));
            return;
        }
        if (special == 0) {
            read_en_passant(targets,
                            type_of(arriving_) == chess::PieceType::pawn ? en_passant & reach.to_enemy : 0);
        } else if (type_of(arriving_) == chess::PieceType::pawn) {
            read_promotion(targets);
        } else {
            read_first_king_move(targets);
        }
    }

    void choose_target(chess::Bitboard targets, unsigned place) {
        to_ = Bits::nth_square(targets, place);
        if (type_of(squares_.board[index_of(to_)]) == chess::PieceType::king) [[unlikely]] {
            refuse_chain("its move captures a king");
        }
    }

    void read_en_passant(chess::Bitboard targets, chess::Bitboard en_passant) {
        choose_target(targets | en_passant, take_option(chess::count(targets | en_passant)));
        kind_ = contains(en_passant, to_) ? chess::MoveKind::en_passant : chess::MoveKind::plain;
    }

    void read_promotion(chess::Bitboard targets) {
        const unsigned place = take_option(4 * chess::count(targets));
        choose_target(targets, place / 4);
        kind_ = chess::MoveKind::promotion;
        arriving_ = make_piece(us_, static_cast<chess::PieceType>(place % 4 + 1));
    }

    void read_first_king_move(chess::Bitboard targets) {
        const chess::Bitboard rooks = unmoved_ & back_rank(us_) & ~kKingHomes;
        const unsigned steps = chess::count(targets);
        const unsigned place = take_option(steps + chess::count(rooks));
        if (place < steps) {
            choose_target(targets, place);
            return;
        }
        to_ = Bits::nth_square(rooks, place - steps);
        kind_ = chess::MoveKind::castling;
        if (!contains(rook_attacks(from_, packed_.occupied()), to_)) {
            refuse_chain("it castles through a piece");
        }
    }

    // Up to four groups of five bits: whether another follows, and four of the value, lowest first.
    int16_t read_score_change() {
        constexpr unsigned kMoreBits = 0b10000'10000'10000'10000;
        const auto groups = static_cast<unsigned>(word_ >> 44);
        const unsigned last_marks = ~groups & kMoreBits;
        if (last_marks == 0) [[unlikely]] {
            refuse_chain("its score has more than 16 bits");
        }
        const unsigned width = 25 - std::bit_width(last_marks);
        const unsigned used = groups >> (20 - width) << (20 - width);
        bits_used_ += width;
        return unzigzag((used >> 15 & 0xF) | (used >> 6 & 0xF0) | (used << 3 & 0xF00) |
                        (used << 12 & 0xF000));
    }

    const ReachTable& reaches_ = reach_table();
    ChainSquares& squares_;
    const std::byte* bytes_;
    size_t bit_limit_;
    size_t bits_used_ = 8 * kStemBytes;
    uint64_t word_ = 0;  // The rest of the present follower's bits, from the top.

    PackedBoard packed_;
    chess::Bitboard ours_;
    chess::Bitboard unmoved_;  // The kings at home, and the rooks that may castle if their king is.
    chess::Square from_;
    chess::Square to_;
    chess::MoveKind kind_;
    chess::Piece arriving_;  // What the move puts down.
    chess::Color us_;
    int16_t score_;
    int8_t result_;
    uint8_t label_flag_;
    uint16_t clock_;
    size_t ply_;
    size_t last_ply_;
};

}  // namespace plyline::data
