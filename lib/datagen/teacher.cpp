#include "datagen/teacher.h"

#include <algorithm>
#include <stdexcept>

#include "core/checksum.h"
#include "data/entry.h"
#include "data/evaluation.h"
#include "match/lineup.h"
#include "search/alpha_beta.h"
#include "search/material.h"

namespace plyline::datagen {
namespace {

std::unique_ptr<search::Evaluator> evaluator_of(const TeacherSettings& settings) {
    return settings.net ? settings.net->make_evaluator() : std::make_unique<search::MaterialEvaluator>();
}

// The options that change what a net answers.
std::string answer_settings(const search::NetOptions& options) {
    return fmt::format("{} {} {}", options.history_fill, options.policy_head, options.value_head);
}

// Room for some dozens of searches, so that short ones stay in the cache.
size_t hash_bytes_for(const match::SearchLimits& limits) {
    constexpr uint64_t kLeastNodes = 256;
    constexpr uint64_t kMostNodes = 1 << 15;
    constexpr size_t kBytesForANode = 512;
    const uint64_t nodes = limits.soft_nodes.value_or(limits.nodes.value_or(kMostNodes));
    return kBytesForANode * std::clamp(nodes, kLeastNodes, kMostNodes);
}

// Converts a net's values to stored scores, and passes on those that a search asks for.
class ScoringEvaluator final : public search::Evaluator {
public:
    ScoringEvaluator(std::unique_ptr<Evaluator> net, double stored_pawn_score, TreeListener listener)
        : Evaluator(net->pawn_score()),
          net_(std::move(net)),
          stored_hundred_(100 * stored_pawn_score / pawn_score()),
          listener_(std::move(listener)) {}

    int32_t value(const chess::Position& position) override {
        const int32_t value = net_->value(position);
        if (listener_.hear && !position.in_check()) {
            listener_.hear(position, stored(value));
        }
        return value;
    }

    int16_t static_score(const chess::Position& position) { return stored(net_->value(position)); }

private:
    int16_t stored(int32_t value) const { return data::Evaluation{value}.stored(stored_hundred_); }

    std::unique_ptr<Evaluator> net_;
    double stored_hundred_;  // What a value of 100 is stored as.
    TreeListener listener_;
};

class NetTeacher final : public Teacher {
public:
    NetTeacher(const Teachers& teachers, const std::atomic<bool>& is_called_off, const TreeListener& listener)
        : is_called_off_(is_called_off) {
        const TeacherSettings& settings = teachers.settings();
        limits_.nodes = settings.limits.nodes;
        limits_.enough_nodes = settings.limits.soft_nodes;
        if (settings.limits.depth) {
            limits_.depth = static_cast<int>(*settings.limits.depth);
        }
        if (!teachers.has_static_values()) {
            searcher_ = settings.net->make_searcher(settings.net_options);
            return;
        }
        const bool is_searched = listener.kind == TreeScore::searched;
        auto evaluator = std::make_unique<ScoringEvaluator>(evaluator_of(settings), teachers.pawn_score(),
                                                            is_searched ? TreeListener() : listener);
        evaluator_ = evaluator.get();
        search::NodeListener nodes;
        if (is_searched) {
            nodes = [listener, unit = teachers.pawn_score()](const chess::Position& position,
                                                             int centipawns) {
                listener.hear(position, data::Evaluation{centipawns}.stored(unit));
            };
        }
        searcher_ = search::make_alpha_beta(std::move(evaluator), hash_bytes_for(settings.limits), nodes);
    }

    void start_game(bool /*is_chess960*/) override { searcher_->start_game(); }

    match::Turn think(const chess::Game& game) override { return search_within(game, limits_); }

    match::Turn think_to_depth(const chess::Game& game, uint64_t depth) override {
        return search_within(game, {.depth = static_cast<int>(depth)});
    }

    int16_t static_score(const chess::Position& position) override {
        return evaluator_->static_score(position);
    }

private:
    match::Turn search_within(const chess::Game& game, const search::Limits& limits) {
        const search::Finding found = searcher_->search(game, limits, is_called_off_, [](const auto&) {});
        if (is_called_off_) {
            throw match::CalledOff();
        }
        using enum match::Score::Unit;
        const match::Score score = {found.mate_in ? moves_to_mate : centipawns,
                                    found.mate_in.value_or(found.centipawns)};
        return {found.line.front(), {{score, found.depth, static_cast<int64_t>(found.nodes)}, found.seconds}};
    }

    const std::atomic<bool>& is_called_off_;
    search::Limits limits_;
    std::unique_ptr<search::Searcher> searcher_;
    ScoringEvaluator* evaluator_ = nullptr;  // The searcher's.
};

class EngineTeacher final : public Teacher {
public:
    EngineTeacher(std::deque<match::Player>& players, const match::CallOffSwitch& call_off)
        : pool_(players, call_off, nullptr) {}

    void start_game(bool is_chess960) override {
        if (!std::exchange(is_sound_, false)) {
            pool_.kill(0);
        }
        is_chess960_ = is_chess960;
        match::Engine& engine = pool_.get(0);
        mover_.emplace(engine, engine.limits()).start_game(is_chess960);
        is_sound_ = true;
    }

    match::Turn think(const chess::Game& game) override { return ask(*mover_, game); }

    match::Turn think_to_depth(const chess::Game& game, uint64_t depth) override {
        match::UciMover mover(pool_.get(0), {.depth = depth});
        is_sound_ = false;
        mover.start_game(is_chess960_);
        return ask(mover, game);
    }

    int16_t static_score(const chess::Position& /*position*/) override {
        throw std::logic_error("UCI has no static values");
    }

private:
    match::Turn ask(match::Mover& mover, const chess::Game& game) {
        is_sound_ = false;
        const match::Turn turn = mover.think(game);
        is_sound_ = true;
        return turn;
    }

    match::EnginePool pool_;
    std::optional<match::UciMover> mover_;
    bool is_chess960_ = false;
    bool is_sound_ = true;  // Whether all that it was asked has ended well.
};

}  // namespace

Teachers::Teachers(TeacherSettings settings) : settings_(std::move(settings)) {
    uint64_t signature = settings_.net_checksum;
    if (settings_.engine) {
        settings_.engine->limits = settings_.limits;
        players_.emplace_back(*settings_.engine);
        match::EnginePool pool(players_, call_off_, nullptr);
        match::Lineup lineup(players_, pool, match::Prober(call_off_, nullptr));
        lineup.sign();
        lineup.check_nets();
        signature = players_.front().signature;
    } else if (const auto evaluator = settings_.policy ? nullptr : evaluator_of(settings_)) {
        has_static_values_ = true;
        pawn_score_ = evaluator->pawn_score();
    }
    if (const std::string answers = answer_settings(settings_.net_options); answers != answer_settings({})) {
        signature = checksum(answers, signature);
    }
    pawn_score_ = settings_.pawn_score.value_or(pawn_score_);
    const match::SearchLimits& limits = settings_.limits;
    fingerprint_ = checksum(fmt::format(
        "{} {} {} {} {} {}", signature, settings_.net ? settings_.net->name() : "", limits.nodes.value_or(0),
        limits.soft_nodes.value_or(0), limits.depth.value_or(0), pawn_score_));
}

int16_t Teachers::stored(const match::Thought& thought) const {
    const std::optional<match::Score>& score = thought.summary.score();
    if (!score) {
        return data::kNoScore;
    }
    if (score->unit == match::Score::Unit::moves_to_mate) {
        const int64_t moves = std::clamp<int64_t>(score->value, -data::kLongestMate, data::kLongestMate);
        return data::Evaluation::mate_in_moves(static_cast<int>(moves)).stored(pawn_score_);
    }
    return data::Evaluation::of_centipawns(static_cast<double>(score->value)).stored(pawn_score_);
}

std::unique_ptr<Teacher> Teachers::make(const TreeListener& listener) {
    if (settings_.engine) {
        return std::make_unique<EngineTeacher>(players_, call_off_);
    }
    return std::make_unique<NetTeacher>(*this, is_called_off_, listener);
}

std::vector<Verdict> Teachers::judge(std::span<const chess::Game> games) {
    if (is_called_off_) {
        throw match::CalledOff();
    }
    std::vector<Verdict> verdicts = settings_.policy->judge(games);
    verdicts_ += verdicts.size();
    return verdicts;
}

void Teachers::call_off() {
    is_called_off_ = true;
    call_off_.call_off();
}

}  // namespace plyline::datagen
