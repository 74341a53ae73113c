#include "datagen/gen/policy_games.h"

#include <cmath>

#include "data/evaluation.h"
#include "datagen/taught_games.h"
#include "match/adjudicator.h"
#include "search/puct.h"

namespace plyline::datagen {
namespace {

chess::Move draw_move(const Verdict& verdict, double temperature, Random& random) {
    const auto weight_of = [&](const Verdict::Choice& choice) {
        return std::pow(choice.chance / verdict.policy.front().chance, 1 / temperature);
    };
    double left = 0;
    for (const Verdict::Choice& choice : verdict.policy) {
        left += weight_of(choice);
    }
    left *= random.uniform();
    for (const Verdict::Choice& choice : verdict.policy) {
        left -= weight_of(choice);
        if (left < 0) {
            return choice.move;
        }
    }
    return verdict.policy.front().move;
}

MadeGame made_of(TaughtGame game, Generator& generator) {
    for (size_t index = 0; index < game.entries.size(); ++index) {
        data::Entry& entry = game.entries[index];
        const data::Evaluation score = {search::centipawns_of_value(game.verdicts[index].value)};
        entry.score = score.stored(generator.teachers().pawn_score());
        entry.labels = entry.labels == data::LabelSet::result_only ? data::LabelSet::both : entry.labels;
    }
    MadeGame made;
    if (const RecordWriter* records = generator.settings().records) {
        records->spool(game, made.records);
    }
    made.entries = std::move(game.entries);
    return made;
}

// All of a game in progress but its board.
class PolicyGame {
public:
    PolicyGame(Generator& generator, uint64_t number, const PolicySettings& settings)
        : generator_(generator),
          settings_(settings),
          taught_{.number = generator.settings().shard.item(number)},
          random_(random_key(generator.settings().seed, taught_.number, kMovesKey)),
          adjudicator_(generator.settings().adjudication) {}

    // Plays a move by the verdict on the board's position. Nothing while the game goes on.
    std::optional<MadeGame> play(chess::Game& board, Verdict verdict) {
        const int centipawns = search::centipawns_of_value(verdict.value);
        const int most_centipawns = generator_.settings().check.most_centipawns;
        if (plies_ == 0 && most_centipawns > 0 && std::abs(centipawns) > most_centipawns) {
            return MadeGame{.is_unplayable = true};
        }
        const chess::Move move = draw_move(verdict, settings_.temperature, random_);
        if (plies_ == settings_.skipped_plies) {
            taught_.opening = board;
        }
        if (plies_++ >= settings_.skipped_plies) {
            taught_.entries.push_back({board.position(), move, 0, stored_ply(board.position())});
            taught_.verdicts.push_back(std::move(verdict));
        }
        board.play(move);
        const std::optional<chess::PgnResult> result = result_of(board, centipawns);
        if (!result) {
            return std::nullopt;
        }
        for (data::Entry& entry : taught_.entries) {
            entry.result = stored_result(*result, entry.position);
        }
        return made_of(std::move(taught_), generator_);
    }

private:
    // Keeps the moves apart from the other random choices of a game.
    static constexpr uint64_t kMovesKey = 0x6D6F766573;

    std::optional<chess::PgnResult> result_of(const chess::Game& board, int centipawns) {
        if (const chess::Ending ending = board.ending(); ending != chess::Ending::none) {
            return match::result_with(board.position().side_to_move(),
                                      ending == chess::Ending::checkmate ? -1 : 0);
        }
        return adjudicator_.judge(board.position(), match::Score{match::Score::Unit::centipawns, centipawns});
    }

    Generator& generator_;
    PolicySettings settings_;
    TaughtGame taught_;
    Random random_;
    match::Adjudicator adjudicator_;
    uint64_t plies_ = 0;
};

}  // namespace

std::vector<MadeGame> play_by_policy(Generator& generator, uint64_t first, uint64_t count) {
    std::vector<MadeGame> made(count);
    std::vector<PolicyGame> games;
    // Of the games that go on.
    std::vector<chess::Game> boards;
    std::vector<size_t> places;
    for (size_t place = 0; place < count; ++place) {
        games.emplace_back(generator, first + place, generator.settings().policy.value_or(PolicySettings()));
        boards.push_back(generator.opening(first + place).game);
        places.push_back(place);
    }
    while (!boards.empty()) {
        std::vector<Verdict> verdicts = generator.teachers().judge(boards);
        for (size_t index = boards.size(); index-- > 0;) {
            const size_t place = places[index];
            if (std::optional<MadeGame> game = games[place].play(boards[index], std::move(verdicts[index]))) {
                made[place] = std::move(*game);
                boards.erase(boards.begin() + static_cast<ptrdiff_t>(index));
                places.erase(places.begin() + static_cast<ptrdiff_t>(index));
            }
        }
    }
    return made;
}

std::vector<MadeGame> label_by_policy(Generator& generator, uint64_t first, std::vector<GameEntries> roots) {
    std::vector<MadeGame> made;
    for (TaughtGame& game : teach_games(generator.teachers(), std::move(roots), first)) {
        made.push_back(made_of(std::move(game), generator));
    }
    return made;
}

}  // namespace plyline::datagen
