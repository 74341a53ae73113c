// Whatever chooses the moves of one side in a game: a UCI engine, or a search in this process.
#pragma once

#include <string>
#include <vector>

#include "chess/game.h"
#include "match/engine.h"

namespace plyline::match {

struct Thought {
    SearchSummary summary;
    double seconds;
};

struct Turn {
    chess::Move move;  // Legal.
    Thought thought;
};

// Both methods may throw EngineFault.
class Mover {
public:
    virtual ~Mover() = default;

    virtual void start_game(bool is_chess960) = 0;

    // The side to move must have a legal move.
    virtual Turn think(const chess::Game& game) = 0;
};

// An engine and its clock, for one game.
class UciMover final : public Mover {
public:
    UciMover(Engine& engine, const SearchLimits& limits) : engine_(engine), clock_(limits) {}

    // The engine is then told of that one's clock too.
    void face(const UciMover& opponent) { opponents_clock_ = &opponent.clock_; }

    void start_game(bool is_chess960) override;
    Turn think(const chess::Game& game) override;

private:
    void update_position_command(const chess::Game& game);

    Engine& engine_;
    Clock clock_;
    const Clock* opponents_clock_ = nullptr;
    bool is_chess960_ = false;
    // The last command, and the game that it tells of.
    std::string position_command_;
    chess::Position start_;
    std::vector<chess::Move> moves_;
};

}  // namespace plyline::match
