// The games of a generator, made on all its threads and given out in order.
#pragma once

#include <functional>
#include <optional>

#include "data/convert/input_games.h"
#include "datagen/gen/game_maker.h"
#include "datagen/ordered_work.h"

namespace plyline::datagen {

// It is called on several threads at once.
using GameEncoder = std::function<EncodedPiece(std::span<const GameEntries>)>;

// Games with consecutive numbers. Where one ends does not depend on an earlier stop, nor on the threads
// unless the teacher takes batches.
struct GameBatch {
    uint64_t first = 0;
    std::vector<GameEntries> games;               // One that was given up is empty.
    std::vector<std::vector<std::byte>> records;  // Of each game, if the settings have a writer of records.
    EncodedPiece encoded;
    uint64_t unplayable = 0;
    std::vector<std::string> faults;

    uint64_t end() const { return first + games.size(); }

    // Sets `encoded` to the first `count` games.
    void encode_first(size_t count, const GameEncoder& encode);
};

class GameSeries {
public:
    // Destroying it calls the generator's teachers off for good.
    GameSeries(Generator& generator, uint64_t first_game, GameEncoder encode);

    // Nothing if it takes longer than a moment, or at the end. Throws Error if every game is given up.
    std::optional<GameBatch> take();
    bool is_finished() const { return work_.is_finished(); }

    // Of the games that have been taken.
    uint64_t unplayable_openings() const { return unplayable_; }
    uint64_t faults() const { return faults_; }

private:
    struct Job {
        uint64_t first = 0;
        uint64_t count = 0;
        std::vector<GameEntries> roots;
    };

    std::optional<Job> next_job();
    std::optional<Job> next_games();
    std::optional<Job> next_roots();
    OrderedWork<Job, GameBatch>::Worker make_worker();
    GameBatch batch_of(uint64_t first, std::vector<MadeGame> games) const;
    void note_mishaps(const GameBatch& batch);

    Generator& generator_;
    GameEncoder encode_;
    uint64_t next_game_;

    data::ConversionRequest root_files_;
    data::InputGames roots_;
    uint64_t root_games_ = 0;  // Read so far, of all shards.

    uint64_t unplayable_ = 0;
    uint64_t faults_ = 0;
    uint64_t barren_games_ = 0;  // Since the last that gave positions.
    uint64_t recent_faults_ = 0;

    OrderedWork<Job, GameBatch> work_;
};

}  // namespace plyline::datagen
