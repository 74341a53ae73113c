#include "match/referee.h"

#include <fmt/format.h>

#include "match/mating_chance.h"
#include "match/position_text.h"

namespace plyline::match {
namespace {

using chess::Color;
using chess::Ending;
using chess::PgnResult;

std::string_view draw_reason(Ending ending) {
    switch (ending) {
        case Ending::stalemate:
            return "Draw by stalemate";
        case Ending::insufficient_material:
            return "Draw by insufficient mating material";
        case Ending::fifty_moves:
            return "Draw by fifty moves rule";
        default:
            return "Draw by 3-fold repetition";
    }
}

std::string fault_reason(Color color, Fault fault) {
    constexpr std::array<std::string_view, kFaultKinds> kPhrases = {
        " loses on time", " makes an illegal move", " disconnects", "'s connection stalls"};
    return fmt::format("{}{}", color_name(color), kPhrases[static_cast<size_t>(fault)]);
}

class Referee {
public:
    Referee(const Opening& opening, Mover& white, Mover& black, const AdjudicationRules& rules)
        : played_{opening.game, opening.is_chess960},
          movers_{&white, &black},
          adjudicator_(rules, opening.game.moves().size()) {}

    PlayedGame play() {
        try {
            movers_[0]->start_game(played_.is_chess960);
            if (movers_[1] != movers_[0]) {
                awaited_ = Color::black;
                movers_[1]->start_game(played_.is_chess960);
            }
            if (const auto verdict = adjudicator_.judge_start(played_.game.position())) {
                adjudicate(*verdict);
            }
            while (played_.result == PgnResult::unfinished) {
                play_move();
            }
        } catch (const EngineFault& fault) {
            forfeit(fault);
        }
        return std::move(played_);
    }

private:
    void forfeit(const EngineFault& fault) {
        played_.fault = fault.fault();
        played_.side_at_fault = awaited_;
        played_.fault_detail = fault.what();
        played_.fault_evidence = fault.evidence();
        const std::string reason = fault_reason(awaited_, fault.fault());
        if (can_ever_mate(played_.game.position(), opposite(awaited_))) {
            finish(result_with(awaited_, -1), reason);
        } else {
            finish(PgnResult::drawn,
                   fmt::format("{}, but {} cannot mate", reason, color_name(opposite(awaited_))));
        }
    }

    void play_move() {
        awaited_ = played_.game.position().side_to_move();
        const Turn turn = movers_[index_of(awaited_)]->think(played_.game);
        played_.game.play(turn.move);
        played_.thoughts.push_back(turn.thought);

        const Ending ending = named_ending(played_.game);
        if (ending == Ending::checkmate) {
            finish(result_with(awaited_, 1), fmt::format("{} mates", color_name(awaited_)));
        } else if (ending != Ending::none) {
            finish(PgnResult::drawn, draw_reason(ending));
        } else if (const auto verdict =
                       adjudicator_.judge(played_.game.position(), turn.thought.summary.score())) {
            adjudicate(*verdict);
        } else {
            movers_[index_of(awaited_)]->await_reply(played_.game);
        }
    }

    void adjudicate(PgnResult verdict) {
        const Color winner = verdict == PgnResult::white_won ? Color::white : Color::black;
        played_.is_adjudicated = true;
        finish(verdict,
               fmt::format("{} by adjudication{}",
                           verdict == PgnResult::drawn ? "Draw" : fmt::format("{} wins", color_name(winner)),
                           adjudicator_.is_by_tablebase() ? ": SyzygyTB" : ""));
    }

    void finish(PgnResult result, std::string_view reason) {
        played_.result = result;
        played_.reason = reason;
    }

    PlayedGame played_;
    std::array<Mover*, 2> movers_;
    Adjudicator adjudicator_;
    Color awaited_ = Color::white;
};

}  // namespace

PlayedGame play_game(const Opening& opening, Mover& white, Mover& black, const AdjudicationRules& rules) {
    return Referee(opening, white, black, rules).play();
}

PlayedGame play_game(const Opening& opening, Engine& white, Engine& black, const AdjudicationRules& rules,
                     const Inspector* inspector) {
    UciMover first(white, white.limits(), inspector);
    UciMover second(black, black.limits(), inspector);
    first.face(second);
    second.face(first);
    return play_game(opening, first, second, rules);
}

}  // namespace plyline::match
