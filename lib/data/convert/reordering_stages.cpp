#include "data/convert/reordering_stages.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/random.h"
#include "core/signals.h"
#include "data/convert/external_sort.h"
#include "data/convert/packed_game.h"

namespace plyline::data {
namespace {

constexpr size_t kSpoolBufferBytes = size_t{256} << 10;

class ShufflingStage final : public GameSource {
public:
    ShufflingStage(GameSource& source, uint64_t seed, size_t memory) : by_lot_(memory) {
        Random lots(seed);
        std::vector<std::byte> bytes;
        for (SourcedGame game; source.next(game);) {
            pack_game(game, bytes);
            by_lot_.add(lots.next(), bytes);
        }
    }

    bool next(SourcedGame& game) override {
        const std::optional<KeyedRecord> record = by_lot_.next();
        if (record) {
            unpack_game(record->bytes, game);
        }
        return record.has_value();
    }

private:
    ExternalSort by_lot_;
};

// Only reading all of an input tells how many games it has, and so how often it must be drawn from.
class InterleavingStage final : public GameSource {
public:
    InterleavingStage(GameSource& source, uint64_t seed, size_t memory) : random_(seed) {
        std::vector<Spool::Stretch> stretches;
        std::vector<std::byte> bytes;
        std::optional<size_t> input;
        for (SourcedGame game; source.next(game); ++all_left_) {
            if (input != game.input) {
                input = game.input;
                stretches.push_back({.begin = spool_.size()});
                games_left_.push_back(0);
            }
            pack_game(game, bytes);
            spool_.append(bytes);
            stretches.back().end = spool_.size();
            ++games_left_.back();
        }
        for (const Spool::Stretch stretch : stretches) {
            readers_.push_back(
                spool_.read(stretch, std::clamp<size_t>(memory / stretches.size(), 1, kSpoolBufferBytes)));
        }
    }

    bool next(SourcedGame& game) override {
        if (all_left_ == 0) {
            return false;
        }
        size_t input = 0;
        for (uint64_t lot = random_.below(all_left_--); lot >= games_left_[input]; ++input) {
            lot -= games_left_[input];
        }
        --games_left_[input];
        unpack_game(*readers_[input].next(), game);
        return true;
    }

private:
    Random random_;
    Spool spool_;
    std::vector<Spool::Reader> readers_;
    std::vector<uint64_t> games_left_;
    uint64_t all_left_ = 0;
};

uint64_t movers_board_key(const chess::Position& position) {
    const chess::Color mover = position.side_to_move();
    const auto turned = [&](chess::Bitboard squares) {
        return mover == chess::Color::white ? squares : swap_bytes(squares);
    };
    uint64_t key = random_key(turned(position.pieces(mover)));
    for (int type = 0; type <= index_of(chess::PieceType::king); ++type) {
        key = scramble(key ^ turned(position.pieces(static_cast<chess::PieceType>(type))));
    }
    return key;
}

// The positions are numbered. Sorting them by key brings each one's copies together, and sorting the later
// copies' numbers gives them in the order in which the games are read back.
class UniqueStage final : public GameSource {
public:
    UniqueStage(GameSource& source, Detail detail, size_t memory, uint64_t& removed)
        : copies_(memory / 2), removed_(removed) {
        ExternalSort by_key(memory / 2);
        std::vector<std::byte> bytes;
        uint64_t number = 0;
        for (SourcedGame game; source.next(game);) {
            for (const Entry& entry : game.entries) {
                if (entry.score == kNoScore) {
                    copies_.add(number, {});
                } else {
                    by_key.add(
                        detail == Detail::boards ? movers_board_key(entry.position) : entry.position.key(),
                        std::as_bytes(std::span(&number, 1)));
                }
                ++number;
            }
            pack_game(game, bytes);
            spool_.append(bytes);
        }
        find_copies(by_key);
        games_.emplace(spool_.read({0, spool_.size()}, kSpoolBufferBytes));
        next_copy_ = copies_.next();
    }

    bool next(SourcedGame& game) override {
        while (const auto bytes = games_->next()) {
            throw_if_stopped();
            unpack_game(*bytes, game);
            removed_ += std::erase_if(game.entries, [&](const Entry& /*entry*/) { return pass_position(); });
            if (!game.entries.empty()) {
                return true;
            }
        }
        return false;
    }

private:
    void find_copies(ExternalSort& by_key) {
        std::optional<uint64_t> last_key;
        while (const std::optional<KeyedRecord> record = by_key.next()) {
            throw_if_stopped();
            if (record->key == last_key) {
                copies_.add(load_little<uint64_t>(record->bytes.data()), {});
            }
            last_key = record->key;
        }
    }

    // Whether it is a copy.
    bool pass_position() {
        const bool is_copy = next_copy_ && next_copy_->key == passed_;
        ++passed_;
        if (is_copy) {
            next_copy_ = copies_.next();
        }
        return is_copy;
    }

    ExternalSort copies_;
    uint64_t& removed_;
    Spool spool_;
    std::optional<Spool::Reader> games_;
    std::optional<KeyedRecord> next_copy_;
    uint64_t passed_ = 0;
};

}  // namespace

std::unique_ptr<GameSource> shuffle_games(GameSource& source, uint64_t seed, size_t memory) {
    return std::make_unique<ShufflingStage>(source, seed, memory);
}

std::unique_ptr<GameSource> interleave_inputs(GameSource& source, uint64_t seed, size_t memory) {
    return std::make_unique<InterleavingStage>(source, seed, memory);
}

std::unique_ptr<GameSource> remove_duplicates(GameSource& source, Detail detail, size_t memory,
                                              uint64_t& removed) {
    return std::make_unique<UniqueStage>(source, detail, memory, removed);
}

}  // namespace plyline::data
