#include "datagen/gen/game_series.h"

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "datagen/gen/policy_games.h"

namespace plyline::datagen {
namespace {

// A batch is about so many nodes: long enough to hand over cheaply, and short enough to lose little.
constexpr uint64_t kNodesInBatch = 300'000;
constexpr uint64_t kNodesInTreeBatch = 10'000;
constexpr uint64_t kSearchesInGame = 100;

uint64_t searches_in_batch(Generator& generator) {
    const TeacherSettings& teacher = generator.teachers().settings();
    if (teacher.policy) {
        return kSearchesInGame * teacher.policy->batch_size();
    }
    const std::optional<uint64_t> nodes =
        teacher.limits.soft_nodes ? teacher.limits.soft_nodes : teacher.limits.nodes;
    if (!nodes || !generator.teachers().has_static_values()) {
        return 0;
    }
    return (generator.settings().tree ? kNodesInTreeBatch : kNodesInBatch) / *nodes;
}

// A teacher with a policy has its own threads, and these only prepare its batches. More would just leave more
// games unfinished at a stop.
size_t worker_count(const GenerationSettings& settings) {
    constexpr size_t kMostFeeders = 3;
    return settings.policy ? std::min(settings.threads, kMostFeeders) : settings.threads;
}

}  // namespace

void GameBatch::encode_first(size_t count, const GameEncoder& encode) {
    if (records.empty()) {
        encoded = encode(std::span(games).first(count));
        return;
    }
    encoded = {};
    for (size_t index = 0; index < count; ++index) {
        encoded.bytes.insert(encoded.bytes.end(), records[index].begin(), records[index].end());
        encoded.positions += games[index].size();
    }
}

GameSeries::GameSeries(Generator& generator, uint64_t first_game, GameEncoder encode)
    : generator_(generator),
      encode_(std::move(encode)),
      next_game_(std::max(first_game, generator.settings().first_game)),
      root_files_{.inputs = generator.settings().roots},
      roots_(root_files_, generator.opener()),
      work_({.threads = worker_count(generator.settings()),
             .next_job = [this] { return next_job(); },
             .make_worker = [this] { return make_worker(); },
             .call_off = [this] { generator_.teachers().call_off(); }}) {}

std::optional<GameSeries::Job> GameSeries::next_job() {
    std::optional<Job> job = next_roots();
    const bool plays = root_files_.inputs.empty() || generator_.settings().plays_after_roots;
    return job || !plays ? std::move(job) : next_games();
}

std::optional<GameSeries::Job> GameSeries::next_games() {
    const uint64_t size = std::max<uint64_t>(1, searches_in_batch(generator_) / kSearchesInGame);
    const uint64_t first = next_game_;
    next_game_ = std::min((first / size + 1) * size, generator_.most_games().value_or(UINT64_MAX));
    return next_game_ > first ? std::optional(Job{first, next_game_ - first}) : std::nullopt;
}

std::optional<GameSeries::Job> GameSeries::next_roots() {
    Job job = {next_game_};
    data::SourcedGame game;
    for (uint64_t searches = 0; searches <= searches_in_batch(generator_) && roots_.next(game);) {
        if (root_games_++ == generator_.settings().shard.item(next_game_)) {
            searches += game.entries.size();
            job.roots.push_back(std::move(game.entries));
            ++job.count;
            ++next_game_;
        }
    }
    return job.count > 0 ? std::optional(std::move(job)) : std::nullopt;
}

OrderedWork<GameSeries::Job, GameBatch>::Worker GameSeries::make_worker() {
    if (generator_.settings().policy) {
        return [this](Job job) {
            return batch_of(job.first, job.roots.empty()
                                           ? play_by_policy(generator_, job.first, job.count)
                                           : label_by_policy(generator_, job.first, std::move(job.roots)));
        };
    }
    return [this, maker = std::make_shared<GameMaker>(generator_)](const Job& job) {
        std::vector<MadeGame> games;
        for (uint64_t index = 0; index < job.count; ++index) {
            const uint64_t number = job.first + index;
            games.push_back(job.roots.empty() ? maker->play(number)
                                              : maker->search_roots(number, job.roots[index]));
        }
        return batch_of(job.first, std::move(games));
    };
}

GameBatch GameSeries::batch_of(uint64_t first, std::vector<MadeGame> games) const {
    GameBatch batch = {first};
    for (MadeGame& game : games) {
        if (generator_.settings().records) {
            batch.records.push_back(std::move(game.records));
        }
        batch.games.push_back(std::move(game.entries));
        batch.unplayable += game.is_unplayable ? 1 : 0;
        if (!game.fault.empty()) {
            batch.faults.push_back(std::move(game.fault));
        }
    }
    batch.encode_first(batch.games.size(), encode_);
    return batch;
}

void GameSeries::note_mishaps(const GameBatch& batch) {
    constexpr uint64_t kMostFaultsInARow = 10;
    constexpr uint64_t kMostBarrenGames = 1000;
    const bool is_barren = batch.encoded.positions == 0;
    unplayable_ += batch.unplayable;
    barren_games_ = is_barren ? barren_games_ + batch.games.size() : 0;
    recent_faults_ = is_barren ? recent_faults_ + batch.faults.size() : 0;
    if (recent_faults_ >= kMostFaultsInARow) {
        throw Error("the engine has spoilt {} games in a row, the last thus: {}", recent_faults_,
                    batch.faults.back());
    }
    for (const std::string& fault : batch.faults) {
        if (++faults_ <= kMostFaultsInARow) {
            generator_.opener().log.warn("a game is left out, by the engine's fault: {}", fault);
        }
    }
    if (barren_games_ >= kMostBarrenGames && root_files_.inputs.empty()) {
        const std::string_view remedy =
            generator_.settings().policy ? "lower --skip-plies" : "raise --tree-share or --tree-max-score";
        throw Error("{} games in a row gave no position; {}", barren_games_,
                    batch.unplayable > 0 ? "raise --max-opening-score" : remedy);
    }
}

std::optional<GameBatch> GameSeries::take() {
    std::optional<GameBatch> batch = work_.take();
    if (batch) {
        note_mishaps(*batch);
    }
    return batch;
}

}  // namespace plyline::datagen
