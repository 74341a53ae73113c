// Whatever judges positions for new data: a net searched in this process, material alone, or a UCI engine.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "core/stopwatch.h"
#include "datagen/policy_teacher.h"
#include "match/mover.h"
#include "search/chess_net.h"

namespace plyline::datagen {

struct TeacherSettings {
    // At most one of the three. With none, the teacher counts material.
    std::shared_ptr<const search::ChessNet> net;
    std::shared_ptr<const PolicyTeacher> policy;  // It does not search.
    std::optional<match::EngineSettings> engine;  // Its limits are ignored.
    uint64_t net_checksum = 0;
    search::NetOptions net_options;

    match::SearchLimits limits;  // Only nodes, soft nodes and depth.
    // What 100 centipawns are stored as. By default, what they are in the teacher's own unit.
    std::optional<double> pawn_score;

    bool has_limit() const { return limits.nodes || limits.soft_nodes || limits.depth; }
};

enum class TreeScore { static_value, searched };

// Is told of positions inside the searches, none of them in check, with scores as they are stored.
struct TreeListener {
    TreeScore kind = TreeScore::static_value;
    std::function<void(const chess::Position& position, int16_t score)> hear;
};

// For one thread. What it answers depends only on what it was asked since start_game(), unless it is an
// engine. After an EngineFault the next start_game() starts the engine afresh.
class Teacher : public match::Mover {
public:
    // As think(), but to this depth.
    virtual match::Turn think_to_depth(const chess::Game& game, uint64_t depth) = 0;

    // As it is stored. Only if Teachers::has_static_values().
    virtual int16_t static_score(const chess::Position& position) = 0;
};

// What the teachers of all threads share.
class Teachers {
public:
    // Starts an engine once, and throws Error if it does not play, or not with the net that it was given.
    explicit Teachers(TeacherSettings settings);

    const TeacherSettings& settings() const { return settings_; }

    // Whether it is an NNUE or material. Only those have search trees to listen to, too.
    bool has_static_values() const { return has_static_values_; }

    double pawn_score() const { return pawn_score_; }

    // Of the net or the engine, the limits and the unit.
    uint64_t fingerprint() const { return fingerprint_; }

    // The score of a search as it is stored, or data::kNoScore if an engine gave none.
    int16_t stored(const match::Thought& thought) const;

    // Call on the thread that is to use it. This must outlive it.
    std::unique_ptr<Teacher> make(const TreeListener& listener = {});

    // By the teacher with a policy. Safe from several threads at once.
    std::vector<Verdict> judge(std::span<const chess::Game> games);

    // The positions that judge() has taken in a second, on average.
    double verdicts_per_second() const { return static_cast<double>(verdicts_) / since_start_.seconds(); }

    // From now on every search and verdict throws match::CalledOff.
    void call_off();

    const match::CallOffSwitch& call_off_switch() const { return call_off_; }

private:
    TeacherSettings settings_;
    std::deque<match::Player> players_;  // The engine, if there is one.
    match::CallOffSwitch call_off_;
    std::atomic<bool> is_called_off_ = false;
    bool has_static_values_ = false;
    double pawn_score_ = 100;
    uint64_t fingerprint_ = 0;
    std::atomic<uint64_t> verdicts_ = 0;
    Stopwatch since_start_;
};

}  // namespace plyline::datagen
