#include "data/binpack_decoder.h"

#include "core/error.h"

namespace plyline::data {

chess::Bitboard ChainSquares::legal_en_passant(chess::Color us, chess::Square target) const {
    bool has_capturer = false;
    for (const chess::Square square : chess::SquaresOf(pawn_attacks(opposite(us), target))) {
        has_capturer = has_capturer || board[index_of(square)] == make_piece(us, chess::PieceType::pawn);
    }
    if (!has_capturer) {
        return 0;
    }
    chess::Position position;
    for (int square = 0; square < 64; ++square) {
        if (board[square] != chess::Piece::none) {
            position.put(board[square], chess::square_at(square));
        }
    }
    position.set_side_to_move(us);
    position.set_en_passant(target);
    return position.en_passant() == target ? bit(target) : 0;
}

void refuse_chain(const char* cause) {
    throw Error("{}", cause);
}

}  // namespace plyline::data
