#include "data/binpack_writer.h"

#include <fmt/format.h>

#include "core/numbers.h"
#include "data/binpack_chain.h"
#include "data/reach.h"

namespace plyline::data {
namespace {

class BinpackWriter final : public EntryWriter {
public:
    explicit BinpackWriter(ByteWriter& file) : file_(file) {}

    bool write(const Entry& entry) override {
        if (continues_chain(entry)) {
            changed_clocks_ += entry.position.halfmove_clock() != expected_.position.halfmove_clock() ? 1 : 0;
            add_follower(entry);
        } else {
            changed_clocks_ += entry.position.halfmove_clock() != stem_clock(entry) ? 1 : 0;
            start_chain(entry);
        }
        changed_move_numbers_ += entry.position.fullmove_number() != entry.ply / 2 + 1 ? 1 : 0;
        is_chain_open_ = !entry.move.is_none();
        if (is_chain_open_) {
            expected_.position.play(entry.move);
            expected_.score = static_cast<int16_t>(-entry.score);
            expected_.ply = static_cast<uint16_t>(entry.ply + 1);
            expected_.result = static_cast<int8_t>(-entry.result);
        }
        return true;
    }

    void finish() override {
        if (chunk_.empty()) {
            return;
        }
        const auto size = static_cast<uint32_t>(chunk_.size());
        file_.write(kChunkMagic);
        file_.write(std::as_bytes(std::span(&size, 1)));
        file_.write(chunk_);
        chunk_.clear();
    }

    std::vector<std::string> losses() const override {
        std::vector<std::string> losses;
        if (changed_clocks_ > 0) {
            losses.push_back(
                fmt::format("binpack works out the halfmove clock from a game's moves: changed {}",
                            format_count(changed_clocks_)));
        }
        if (changed_move_numbers_ > 0) {
            losses.push_back(fmt::format("binpack works out the move number from the ply: changed {}",
                                         format_count(changed_move_numbers_)));
        }
        return losses;
    }

private:
    static constexpr size_t kFullChunkBytes = size_t{1} << 20;

    // The count of followers cannot overflow before the ply does.
    bool continues_chain(const Entry& entry) const {
        return is_chain_open_ && entry.ply == expected_.ply && entry.ply != 0 &&
               entry.result == expected_.result && entry.labels == expected_.labels &&
               !entry.move.is_none() && entry.position.same_as(expected_.position);
    }

    void start_chain(const Entry& entry) {
        if (chunk_.size() >= kFullChunkBytes) {
            finish();
        }
        stem_at_ = chunk_.size();
        chunk_.resize(stem_at_ + kStemBytes);
        write_stem(entry, &chunk_[stem_at_]);
        free_bits_ = 0;
        expected_.position = entry.position;
        expected_.labels = entry.labels;
    }

    void add_follower(const Entry& entry) {
        put_move(entry.position, entry.move);

        // Four bits at a time, lowest first, each after a bit that says whether more follow.
        unsigned change = zigzag(static_cast<int16_t>(entry.score - expected_.score));
        for (; change > 15; change >>= 4) {
            put_bits(16 | (change & 15), 5);
        }
        put_bits(change, 5);

        std::byte* stem = &chunk_[stem_at_];
        store_big(stem + kStemBytes - 2, static_cast<uint16_t>(chain_followers(stem) + 1));
    }

    void put_move(const chess::Position& position, chess::Move move) {
        const chess::Color us = position.side_to_move();
        const chess::Bitboard ours = position.pieces(us);
        put_choice(chess::count(ours & squares_below(move.from())), chess::count(ours));

        const chess::Piece piece = position.piece_on(move.from());
        const Reach& reach = reach_table()[index_of(piece)][index_of(move.from())];
        chess::Bitboard targets = reached_squares(reach, move.from(), ours, position.pieces(opposite(us)));
        if (type_of(piece) == chess::PieceType::pawn && position.en_passant() != chess::Square::none) {
            targets |= reach.to_enemy & bit(position.en_passant());
        }
        const chess::Bitboard rooks =
            type_of(piece) == chess::PieceType::king ? position.castling_rooks(us) : 0;
        const chess::Bitboard earlier = squares_below(move.to());
        const int options = chess::count(targets) + chess::count(rooks);
        if (move.kind() == chess::MoveKind::promotion) {
            put_choice(4 * chess::count(targets & earlier) + index_of(move.promotion()) - 1, 4 * options);
        } else if (move.kind() == chess::MoveKind::castling) {
            put_choice(chess::count(targets) + chess::count(rooks & earlier), options);
        } else {
            put_choice(chess::count(targets & earlier), options);
        }
    }

    void put_choice(int place, int choices) { put_bits(place, kChoiceBits[choices]); }

    // The highest bit first.
    void put_bits(unsigned value, unsigned width) {
        while (width > 0) {
            if (free_bits_ == 0) {
                chunk_.push_back(std::byte{0});
                free_bits_ = 8;
            }
            const unsigned taken = std::min(width, free_bits_);
            width -= taken;
            free_bits_ -= taken;
            chunk_.back() |= static_cast<std::byte>((value >> width & ((1U << taken) - 1)) << free_bits_);
        }
    }

    ByteWriter& file_;
    std::vector<std::byte> chunk_;
    size_t stem_at_ = 0;
    unsigned free_bits_ = 0;  // In the chunk's last byte.
    bool is_chain_open_ = false;
    Entry expected_;  // What a reader would predict for the next entry.
    uint64_t changed_clocks_ = 0;
    uint64_t changed_move_numbers_ = 0;
};

}  // namespace

std::unique_ptr<EntryWriter> open_binpack_writer(ByteWriter& file) {
    return std::make_unique<BinpackWriter>(file);
}

}  // namespace plyline::data
