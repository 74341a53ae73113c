#include "data/convert/conversion_output.h"

#include "core/error.h"
#include "core/numbers.h"
#include "data/game_split.h"

namespace plyline::data {

bool ConversionOutput::write(const Entry& entry) {
    if (!write_fitted(entry)) {
        return false;
    }
    lone_labels_ += entry.labels == LabelSet::both ? 0 : 1;
    tally_.games += tally_.positions == 0 || !continues_game(last_, entry) ? 1 : 0;
    ++tally_.positions;
    last_ = entry;
    return true;
}

bool ConversionOutput::write_fitted(const Entry& entry) {
    // A format of boards alone keeps no castling of any kind, and says so itself.
    if (format_.has_chess960_castling || format_.detail == Detail::boards ||
        !entry.position.needs_chess960()) {
        return writer_->write(entry);
    }
    if (!drops_chess960_castling_) {
        throw Error(
            "{} cannot hold Chess960 castling; write viriformat or plain, or give --drop-chess960-castling",
            format_.name);
    }
    if (entry.move.kind() == chess::MoveKind::castling) {
        ++dropped_castlings_;
        return false;
    }
    ++dropped_rights_;
    Entry without_rights = entry;
    without_rights.position.remove_castling_rights();
    return writer_->write(without_rights);
}

std::vector<std::string> ConversionOutput::finish() {
    writer_->finish();
    file_.finish();
    std::vector<std::string> losses = writer_->losses();
    if (dropped_rights_ + dropped_castlings_ > 0) {
        losses.push_back(
            fmt::format("{} has no Chess960 castling: dropped the rights of {} positions, and left out {} "
                        "whose move castles",
                        format_.name, format_count(dropped_rights_), format_count(dropped_castlings_)));
    }
    if (lone_labels_ > 0) {
        losses.push_back(
            fmt::format("{} positions have only a score or only a result; plyline trains on that one, but "
                        "other trainers do not know the mark",
                        format_count(lone_labels_)));
    }
    return losses;
}

}  // namespace plyline::data
