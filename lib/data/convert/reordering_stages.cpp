#include "data/convert/reordering_stages.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/random.h"
#include "core/signals.h"
#include "data/convert/game_sieve.h"
#include "data/convert/packed_game.h"
#include "data/convert/urn.h"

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
        std::vector<uint64_t> games;
        std::optional<size_t> input;
        for (SourcedGame game; source.next(game); ++all_left_) {
            if (input != game.input) {
                input = game.input;
                stretches.push_back({.begin = spool_.size()});
                games.push_back(0);
            }
            pack_game(game, bytes);
            spool_.append(bytes);
            stretches.back().end = spool_.size();
            ++games.back();
        }
        games_left_ = Urn(std::move(games));
        for (const Spool::Stretch stretch : stretches) {
            readers_.push_back(
                spool_.read(stretch, std::clamp<size_t>(memory / stretches.size(), 1, kSpoolBufferBytes)));
        }
    }

    bool next(SourcedGame& game) override {
        if (all_left_ == 0) {
            return false;
        }
        unpack_game(*readers_[games_left_.take(random_.below(all_left_--))].next(), game);
        return true;
    }

private:
    Random random_;
    Spool spool_;
    std::vector<Spool::Reader> readers_;
    Urn games_left_;  // By input.
    uint64_t all_left_ = 0;
};

// Sorting the positions by key brings each one's copies together.
class UniqueStage final : public GameSource {
public:
    UniqueStage(GameSource& source, Detail detail, size_t memory, uint64_t& removed)
        : games_(memory / 2), removed_(removed) {
        ExternalSort by_key(memory / 2);
        for (SourcedGame game; source.next(game);) {
            uint64_t number = games_.add(game);
            for (const Entry& entry : game.entries) {
                if (entry.score == kNoScore) {
                    games_.strike_out(number);
                } else {
                    by_key.add(
                        detail == Detail::boards ? movers_board_key(entry.position) : entry.position.key(),
                        std::as_bytes(std::span(&number, 1)));
                }
                ++number;
            }
        }
        strike_out_copies(by_key);
    }

    bool next(SourcedGame& game) override {
        const bool has_game = games_.next(game);
        removed_ = games_.removed();
        return has_game;
    }

private:
    void strike_out_copies(ExternalSort& by_key) {
        std::optional<uint64_t> last_key;
        while (const std::optional<KeyedRecord> record = by_key.next()) {
            throw_if_stopped();
            if (record->key == last_key) {
                games_.strike_out(load_little<uint64_t>(record->bytes.data()));
            }
            last_key = record->key;
        }
    }

    GameSieve games_;
    uint64_t& removed_;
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
