#include "data/convert/selecting_stages.h"

#include <deque>

#include "core/random.h"
#include "data/position_filter.h"

namespace plyline::data {
namespace {

class FilterStage final : public GameSource {
public:
    FilterStage(GameSource& source, const FilterRecipe& recipe, uint64_t seed, uint64_t& dropped)
        : source_(source),
          recipe_(recipe),
          filters_(recipe),
          zeros_(recipe.with_games),
          seed_(seed),
          dropped_(dropped) {
        if (recipe.with_games.evens_piece_counts || recipe.without_games.evens_piece_counts) {
            fit_piece_counts();
        }
    }

    bool next(SourcedGame& game) override {
        do {
            if (!looked_ahead_.empty()) {
                game = std::move(looked_ahead_.front());
                looked_ahead_.pop_front();
            } else if (!read_marked(game)) {
                return false;
            }
            if (recipe_.asked_of(game.detail) != FilterSettings()) {
                apply(game);
            }
        } while (game.entries.empty());
        return true;
    }

private:
    const PositionFilter& filter_of(const SourcedGame& game) const { return filters_.of(game.detail); }

    bool read_marked(SourcedGame& game) {
        if (!source_.next(game)) {
            return false;
        }
        if (filter_of(game).settings().skips_placeholder_zeros) {
            for (Entry& entry : game.entries) {
                Sample sample = make_sample(entry);
                zeros_.mark({&sample, 1});
                entry.score = sample.score;
            }
        }
        return true;
    }

    // From the start of the data, since an input may be a pipe.
    void fit_piece_counts() {
        constexpr size_t kCensusPositions = 100'000;
        ByPieceCount frequencies = {};
        size_t positions = 0;
        for (SourcedGame game; positions < kCensusPositions && read_marked(game);
             looked_ahead_.push_back(game)) {
            positions += game.entries.size();
            for (const Entry& entry : game.entries) {
                frequencies[chess::count(entry.position.occupied())] += filter_of(game).chance(
                    make_judged_sample(entry, filter_of(game).settings().see_threshold));
            }
        }
        filters_.fit_piece_counts(frequencies);
    }

    void apply(SourcedGame& game) {
        const PositionFilter& filter = filter_of(game);
        const size_t count = std::erase_if(game.entries, [&](const Entry& entry) {
            Sample sample = make_judged_sample(entry, filter.settings().see_threshold);
            return filter.apply({&sample, 1}, seed_, judged_++).empty();
        });
        dropped_ += count;
        game.first_record = count == 0 ? game.first_record : 0;
    }

    GameSource& source_;
    FilterRecipe recipe_;
    FiltersByDetail filters_;
    PlaceholderZeros zeros_;
    uint64_t seed_;
    uint64_t& dropped_;
    uint64_t judged_ = 0;
    std::deque<SourcedGame> looked_ahead_;
};

class SplittingStage final : public GameSource {
public:
    explicit SplittingStage(GameSource& source) : source_(source) {}

    bool next(SourcedGame& game) override {
        if (taken_ == whole_.entries.size()) {
            taken_ = 0;
            if (!source_.next(whole_)) {
                whole_.entries.clear();
                return false;
            }
        }
        game.entries.assign(1, whole_.entries[taken_]);
        game.is_held_out = whole_.is_held_out;
        game.input = whole_.input;
        game.detail = whole_.detail;
        game.first_record = whole_.first_record == 0 ? 0 : whole_.first_record + taken_;
        ++taken_;
        return true;
    }

private:
    GameSource& source_;
    SourcedGame whole_;
    size_t taken_ = 0;
};

class SamplingStage final : public GameSource {
public:
    SamplingStage(GameSource& source, double share, uint64_t seed)
        : source_(source), share_(share), random_(seed) {}

    bool next(SourcedGame& game) override {
        while (source_.next(game)) {
            if (random_.uniform() < share_) {
                return true;
            }
        }
        return false;
    }

private:
    GameSource& source_;
    double share_;
    Random random_;
};

}  // namespace

std::unique_ptr<GameSource> filter_games(GameSource& source, const FilterRecipe& recipe, uint64_t seed,
                                         uint64_t& dropped) {
    return std::make_unique<FilterStage>(source, recipe, seed, dropped);
}

std::unique_ptr<GameSource> split_into_positions(GameSource& source) {
    return std::make_unique<SplittingStage>(source);
}

std::unique_ptr<GameSource> sample_games(GameSource& source, double share, uint64_t seed) {
    return std::make_unique<SamplingStage>(source, share, seed);
}

}  // namespace plyline::data
