#include "data/viri_writer.h"

#include <fmt/format.h>

#include "chess/move_generation.h"
#include "core/numbers.h"
#include "data/game_split.h"
#include "data/viri_game.h"

namespace plyline::data {
namespace {

// Each entry waits for the next, which may show what its missing move was.
class ViriWriter final : public EntryWriter {
public:
    explicit ViriWriter(ByteWriter& file) : file_(file) {}

    bool write(const Entry& entry) override {
        if (entry.move.is_none() && !has_legal_move(entry.position)) {
            ++ended_positions_;
            return false;
        }
        // A game's own moves may take its clock above what a header holds.
        const bool is_sequel = waiting_ && follows_by_move(*waiting_, entry) && entry.score != INT16_MIN &&
                               entry.score != kNoScore;
        const Entry fitted = is_sequel ? entry : *fitter_.fit(entry);
        if (waiting_) {
            if (waiting_->move.is_none()) {
                waiting_->move = supply_move(*waiting_, &fitted);
            }
            write_waiting(is_sequel || follows_by_move(*waiting_, fitted));
        }
        waiting_ = fitted;
        return true;
    }

    void finish() override {
        if (waiting_) {
            if (waiting_->move.is_none()) {
                waiting_->move = supply_move(*waiting_, nullptr);
            }
            write_waiting(false);
            waiting_.reset();
        }
    }

    std::vector<std::string> losses() const override {
        std::vector<std::string> losses = fitter_.losses();
        if (made_up_moves_ > 0) {
            losses.push_back(fmt::format(
                "viriformat needs a move for each position: made one up, quiet where possible, for {}",
                format_count(made_up_moves_)));
        }
        if (ended_positions_ > 0) {
            losses.push_back(fmt::format("viriformat cannot hold a checkmate or a stalemate: left out {}",
                                         format_count(ended_positions_)));
        }
        return losses;
    }

private:
    // The one that leads to the next entry, or else one that no filter of moves would drop.
    chess::Move supply_move(Entry entry, const Entry* next) {
        const chess::MoveList moves = legal_moves(entry.position);
        const bool may_lead_on = next != nullptr && next->ply == entry.ply + 1;
        chess::Move quiet = moves[0];
        for (const chess::Move move : moves) {
            entry.move = move;
            const bool may_fit = may_lead_on && (move.kind() == chess::MoveKind::castling ||
                                                 !contains(next->position.occupied(), move.from()));
            if (may_fit && follows_by_move(entry, *next)) {
                return move;
            }
            if (move.kind() == chess::MoveKind::plain && !entry.position.is_capture(move)) {
                quiet = move;
            }
        }
        ++made_up_moves_;
        return quiet;
    }

    void write_waiting(bool game_goes_on) {
        if (!is_in_game_) {
            Entry header = *waiting_;
            header.score = 0;
            file_.write(MarlinCodec::record(header));
        }
        const std::array<ViriPly, 2> ply_and_end = {ViriPly::of(*waiting_), ViriPly()};
        file_.write(std::as_bytes(std::span(ply_and_end).first(game_goes_on ? 1 : 2)));
        is_in_game_ = game_goes_on;
    }

    ByteWriter& file_;
    WhiteViewFitter fitter_{{.format = "viriformat", .has_moves = true}};
    std::optional<Entry> waiting_;
    bool is_in_game_ = false;
    uint64_t made_up_moves_ = 0;
    uint64_t ended_positions_ = 0;
};

}  // namespace

std::unique_ptr<EntryWriter> open_viri_writer(ByteWriter& file) {
    return std::make_unique<ViriWriter>(file);
}

}  // namespace plyline::data
