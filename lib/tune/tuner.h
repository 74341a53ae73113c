// A whole tune: begins it or takes it up from its folder, hands out its pairs, and saves as they end.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "core/log.h"
#include "core/stopwatch.h"
#include "tune/pair_player.h"
#include "tune/tune_folder.h"

namespace plyline::tune {

// What a command line says. What it leaves out is the folder's, or else the default.
struct TuneOptions {
    std::string folder;  // Empty: one in the current folder, named after all the settings.
    std::optional<uint64_t> iterations;
    std::optional<uint64_t> pairs_per;
    std::optional<double> alpha;
    std::optional<double> gamma;
    std::optional<double> a_ratio;
    std::optional<uint64_t> seed;
    std::optional<double> max_seconds;
};

class Tuner {
public:
    Tuner(TuneOptions options, const std::vector<Parameter>& parameters, PairPlayer& player, Log& log);

    // To the last iteration or the time limit. It saves however it ends.
    void run();

    const TuneState& state() const { return state_; }

private:
    void take_up(TuneState earlier, TuneSettings settings);
    std::optional<PairOrder> take_pair();
    void hand_in(uint64_t pair, const PairResult& result);
    void check_engine(const PairResult& result);
    void save();
    void save_at_end();

    TuneOptions options_;
    PairPlayer& player_;
    Log& log_;
    TuneFolder folder_;
    Stopwatch running_;
    double earlier_seconds_ = 0;

    std::mutex mutex_;  // Guards what follows.
    TuneState state_;
    Paths paths_;
    bool has_new_points_ = false;
    Stopwatch since_save_;
    std::deque<uint64_t> waiting_pairs_;  // Of the open iterations, and not in play.
    GameCounts own_counts_;               // Since this process began.
    bool have_sides_differed_ = false;
};

}  // namespace plyline::tune
