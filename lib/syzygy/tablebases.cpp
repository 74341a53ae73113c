#include "syzygy/tablebases.h"

#include "chess/game.h"
#include "chess/move_generation.h"
#include "core/checksum.h"
#include "syzygy/fathom.h"
#include "syzygy/table_files.h"

namespace plyline::syzygy {

Tablebases::Tablebases(const std::string& folders) : fathom_(std::make_unique<Fathom>()) {
    const TableFiles tables = find_tables(folders);
    fathom_->open(tables.folders);
    most_pieces_ = tables.most_pieces;
    for (const std::string& name : tables.names) {
        fingerprint_ = checksum(name, fingerprint_);
    }
}

Tablebases::~Tablebases() = default;

bool Tablebases::may_cover(const chess::Position& position) const {
    return chess::count(position.occupied()) <= most_pieces_ && position.castling_rooks() == 0;
}

std::optional<int> Tablebases::result(const chess::Position& position) const {
    if (!may_cover(position)) {
        return std::nullopt;
    }
    if (!chess::has_legal_move(position)) {
        return position.in_check() ? -1 : 0;
    }
    const std::optional<int> fresh = fathom_->result_after_zeroing(position);
    if (!fresh || *fresh == 0 || position.halfmove_clock() == 0) {
        return fresh;
    }
    const std::optional<int> plies = fathom_->plies_to_zeroing(position);
    if (!plies) {
        return std::nullopt;
    }
    return *plies + position.halfmove_clock() <= chess::kFiftyMovesInPlies ? *fresh : 0;
}

std::optional<int> Tablebases::result_without_fifty_moves(const chess::Position& position) const {
    return may_cover(position) && chess::has_legal_move(position)
               ? fathom_->result_after_zeroing(position, true)
               : result(position);
}

std::optional<int> Tablebases::plies_to_zeroing(const chess::Position& position) const {
    if (!may_cover(position)) {
        return std::nullopt;
    }
    return chess::has_legal_move(position) ? fathom_->plies_to_zeroing(position) : 0;
}

}  // namespace plyline::syzygy
