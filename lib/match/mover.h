// Whatever chooses the moves of one side in a game: a UCI engine, or a search in this process.
#pragma once

#include <string>
#include <vector>

#include "chess/game.h"
#include "match/inspector.h"

namespace plyline::match {

struct Thought {
    SearchSummary summary;
    double seconds;
    std::string details;  // For the move's comment.
};

struct Turn {
    chess::Move move;  // Legal.
    Thought thought;
};

// start_game() and think() may throw EngineFault.
class Mover {
public:
    virtual ~Mover() = default;

    virtual void start_game(bool is_chess960) = 0;

    // The side to move must have a legal move.
    virtual Turn think(const chess::Game& game) = 0;

    // After its own move, if the game goes on.
    virtual void await_reply(const chess::Game& /*game*/) {}
};

// An engine and its clock, for one game.
class UciMover final : public Mover {
public:
    // `inspector` may be null.
    UciMover(Engine& engine, const SearchLimits& limits, const Inspector* inspector = nullptr)
        : engine_(engine), clock_(limits), inspector_(inspector) {}

    // The engine is then told of that one's clock too.
    void face(const UciMover& opponent) { opponent_ = &opponent; }

    void start_game(bool is_chess960) override;
    Turn think(const chess::Game& game) override;
    void await_reply(const chess::Game& game) override;

private:
    void update_position_command(const chess::Game& game);
    std::string go_command(chess::Color own) const;
    std::string search_commands(const chess::Game& game);
    std::string inspect(const chess::Game& game, const SearchResult& search, chess::Move move);

    Engine& engine_;
    Clock clock_;
    const Inspector* inspector_;
    const UciMover* opponent_ = nullptr;
    Inspector::Findings findings_;  // Of its last search.
    std::string expected_reply_;
    bool is_chess960_ = false;
    // The last command, and the game that it tells of.
    std::string position_command_;
    chess::Position start_;
    std::vector<chess::Move> moves_;
};

}  // namespace plyline::match
