#include <algorithm>

#include <fmt/format.h>

#include "douzero/ckpt_files.h"
#include "douzero/observation.h"
#include "douzero/sample_play.h"
#include "douzero/settings.h"
#include "douzero/torch/reference.h"
#include "douzero/tuned/tuned_nets.h"
#include "support/records.h"
#include "support/test_files.h"
#include "train/formats/state_dict.h"

namespace plyline::douzero {
namespace {

using doudizhu::Cards;

struct RecordedTurn {
    Frame frame;
    Record x;
    Record z;
};

struct RecordedGame {
    std::vector<RecordedTurn> turns;
    doudizhu::Outcome outcome;
    Record end;
};

std::vector<RecordedGame> read_games(const std::string& path) {
    std::vector<RecordedGame> games;
    std::optional<doudizhu::Game> game;
    for (const Record& line : read_records(path)) {
        if (line[0] == "deal") {
            game.emplace(doudizhu::Deal{Cards::parse(line[1]), Cards::parse(line[2]), Cards::parse(line[3])});
            games.emplace_back();
        } else if (line[0] == "turn") {
            games.back().turns.push_back({{game->view(), Cards::parse(line[4])}});
            game->play(Cards::parse(line[4]));
        } else if (line[0] == "x" || line[0] == "z") {
            RecordedTurn& turn = games.back().turns.back();
            (line[0] == "x" ? turn.x : turn.z).assign(line.begin() + (line[1] == "-" ? 2 : 1), line.end());
        } else if (line[0] == "end") {
            games.back().outcome = game->outcome();
            games.back().end = line;
        }
    }
    return games;
}

// As if the rows stood side by side.
Record places_of(const kernels::OnesMatrix& ones, size_t columns) {
    Record places;
    for (size_t row = 0; row < ones.view().rows(); ++row) {
        for (const uint16_t column : ones.view().row(row)) {
            places.push_back(std::to_string(row * columns + column));
        }
    }
    return places;
}

void expect_recorded_inputs(const RecordedTurn& turn) {
    kernels::OnesMatrix x;
    add_state(turn.frame.view, x);
    add_move(turn.frame.view.seat, turn.frame.move, x);
    x.end_row();
    EXPECT_EQ(places_of(x, 0), turn.x);
    kernels::OnesMatrix z;
    for (size_t round = 0; round < kRounds; ++round) {
        add_round(turn.frame.view, round, z);
        z.end_row();
    }
    EXPECT_EQ(places_of(z, kRoundInputs), turn.z);
}

// Returns how many there were.
size_t expect_recorded_values(const std::string& games_path, const std::string& values_path) {
    const std::vector<RecordedGame> games = read_games(games_path);
    const std::vector<Record> rows = read_records(values_path);
    for (const SeatNets& nets :
         {with_synthetic_weights(tuned::make_nets({})),
          with_synthetic_weights(make_reference_nets("cpu", 1, train::Precision::float32))}) {
        for (const Record& row : rows) {
            const Frame& frame = games.at(std::stoul(row[0]) - 1).turns.at(std::stoul(row[1])).frame;
            doudizhu::Decisions decision;
            decision.add(frame.view, frame.move);
            float value = 0;
            nets[frame.view.seat]->evaluate(decision, {&value, 1});
            EXPECT_NEAR(value, std::stod(row[3]), 1e-5) << nets[0]->description() << ", turn " << row[1];
        }
    }
    return rows.size();
}

std::vector<float> values_by(const SeatNets& nets, const doudizhu::Decisions& decisions) {
    std::vector<float> values(decisions.moves.size());
    nets[decisions.views.front().seat]->evaluate(decisions, values);
    return values;
}

TEST(Observation, EveryInputAndRewardOfDouZerosGamesIsTheSame) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    size_t turns = 0;
    for (const RecordedGame& game : read_games(outside_data("doudizhu/games.txt"))) {
        std::ranges::for_each(game.turns, expect_recorded_inputs);
        turns += game.turns.size();
        size_t field = 3;
        for (const Objective objective : {Objective::wp, Objective::adp, Objective::logadp}) {
            const float expected = std::stof(game.end[field++]);
            EXPECT_EQ(reward(objective, game.outcome, doudizhu::kLandlord), expected);
            EXPECT_EQ(reward(objective, game.outcome, doudizhu::kUp), -expected);
        }
    }
    EXPECT_EQ(turns, 1'091U);
}

TEST(QValues, BothBackEndsGiveDouZerosOnItsGames) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    EXPECT_EQ(
        expect_recorded_values(outside_data("doudizhu/games.txt"), outside_data("doudizhu/q_values.tsv")),
        137U);
}

TEST(QValues, BothBackEndsGiveDouZerosOnAGameOfOurOwn) {
    EXPECT_GT(expect_recorded_values(own_data("douzero/game.txt"), own_data("douzero/q_values.tsv")), 20U);
}

TEST(QValues, DouZerosPackageGivesOursFromAnExport) {
    const char* checkout = std::getenv("PLYLINE_DOUZERO");
    if (!checkout) {
        GTEST_SKIP() << "PLYLINE_DOUZERO is not set";
    }
    const ScratchFolder scratch;
    net_formats().write(synthetic_weights(), {.path = scratch.path("net")});
    const std::string command = fmt::format(R"(PYTHONPATH="$PLYLINE_DOUZERO" python3 '{}' '{}' '{}' > '{}')",
                                            own_data("douzero/q_values.py"), own_data("douzero/game.txt"),
                                            scratch.path("net"), scratch.path("values"));
    ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
    EXPECT_GT(expect_recorded_values(own_data("douzero/game.txt"), scratch.path("values")), 20U);
}

// The first values of the formula, which runs along the rows of PyTorch's weight.
TEST(CkptFiles, HoldPyTorchsNamesAndLayout) {
    const ScratchFolder scratch;
    net_formats().write(synthetic_weights(), {.path = scratch.path("landlord_7.ckpt")});
    const train::StateDict file(scratch.path("landlord_up_7.ckpt"));
    ASSERT_EQ(file.tensors().size(), 16U);
    EXPECT_EQ(file.tensors()[4], (train::TensorInfo{"dense1.weight", {512, 612}}));
    std::vector<float> values(size_t{512} * 162);
    file.read({"lstm.weight_ih_l0", {512, 162}}, values);
    EXPECT_EQ(values[1] * 0x1p18F, -4488);
    EXPECT_EQ(values[2] * 0x1p18F, -31036);
}

TEST(QValues, SharingTheStateAndSkippingZerosChangeNoValue) {
    doudizhu::Decisions decisions;
    for (const Frame& frame : frames_of(doudizhu::kLandlord, 150)) {
        decisions.add(frame.view);
    }
    ASSERT_GT(decisions.moves.size(), 800U);
    const auto values_with = [&](SeatNets nets) {
        return values_by(with_synthetic_weights(std::move(nets), 0.1F), decisions);
    };
    const std::vector<float> expected = values_with(make_reference_nets("cpu", 1, train::Precision::float32));
    const std::vector<float> exact = values_with(tuned::make_nets({}));
    const std::vector<float> rough = values_with(tuned::make_nets({kernels::Precision::bfloat16}));
    const std::vector<float> integers = values_with(tuned::make_nets({kernels::Precision::int16}));
    for (size_t move = 0; move < expected.size(); ++move) {
        ASSERT_NEAR(integers[move], expected[move], 0.003) << move;
        ASSERT_NEAR(exact[move], expected[move], 1e-5) << move;
        ASSERT_NEAR(rough[move], expected[move], 0.03) << move;
    }
    EXPECT_TRUE(values_with(tuned::make_nets({.threads = 3})) == exact);
}

}  // namespace
}  // namespace plyline::douzero
