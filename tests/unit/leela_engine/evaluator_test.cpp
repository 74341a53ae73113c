#include "leela/engine/evaluator.h"
#include "core/line_reader.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "chess/uci_move.h"
#include "chess/varied_positions.h"
#include "core/text.h"
#include "leela/engine/chess_net.h"
#include "leela/engine/weights_file.h"
#include "leela_engine/sample_nets.h"
#include "support/test_files.h"

namespace plyline::leela {
namespace {

// The plain reference: [channel][square] in double precision, with nothing folded or packed.
using Signal = std::vector<double>;

double plain_sum(const Layer& layer, const float* weight, const Signal& in, int square) {
    if (layer.side == 0) {
        return std::inner_product(in.begin(), in.end(), weight, 0.0);
    }
    const auto reach = static_cast<int>(layer.side / 2);
    double sum = 0;
    for (const double* plane = in.data(); plane != in.data() + in.size(); plane += 64) {
        for (int rank = square / 8 - reach; rank <= square / 8 + reach; ++rank) {
            for (int file = square % 8 - reach; file <= square % 8 + reach; ++file, ++weight) {
                sum += rank >= 0 && rank < 8 && file >= 0 && file < 8 ? *weight * plane[rank * 8 + file] : 0;
            }
        }
    }
    return sum;
}

Signal plain_layer(const FloatNet& net, const Layer& layer, const Signal& in) {
    const LayerValues& values = net[layer];
    Signal out;
    for (size_t output = 0; output < layer.outputs; ++output) {
        for (int square = 0; square < (layer.side == 0 ? 1 : 64); ++square) {
            double sum = plain_sum(layer, &values.weights[output * layer.fan_in()], in, square);
            if (layer.finish == Finish::bias) {
                sum += values.biases[output];
            } else if (layer.finish == Finish::norm) {
                sum = (sum - values.means[output]) / std::sqrt(values.variances[output] + 1e-5);
                sum = sum * values.scales[output] + values.shifts[output];
            }
            out.push_back(sum);
        }
    }
    return out;
}

Signal rectified(Signal signal) {
    for (double& value : signal) {
        value = std::max(value, 0.0);
    }
    return signal;
}

Signal plain_block(const FloatNet& net, const BlockLayers& block, const Signal& in) {
    Signal out = plain_layer(net, block.second, rectified(plain_layer(net, block.first, in)));
    if (block.squeeze) {
        Signal means(net.shape.filters);
        for (size_t place = 0; place < out.size(); ++place) {
            means[place / 64] += out[place] / 64;
        }
        const Signal excited =
            plain_layer(net, *block.excite, rectified(plain_layer(net, *block.squeeze, means)));
        for (size_t place = 0; place < out.size(); ++place) {
            out[place] =
                out[place] / (1 + std::exp(-excited[place / 64])) + excited[means.size() + place / 64];
        }
    }
    std::ranges::transform(out, in, out.begin(), std::plus());
    return rectified(out);
}

Signal plain_head(const FloatNet& net, const HeadLayers& head, const Signal& trunk) {
    const Signal flat = rectified(plain_layer(net, head.convolution, trunk));
    return plain_layer(net, head.output, rectified(plain_layer(net, head.hidden, flat)));
}

void expect_plain_answer(const FloatNet& net, const InputPlanes& input, const Evaluation& found) {
    std::array<float, kInputValues> planes = {};
    input.expand(Rule50Scale::trainer, planes);
    const Layers layers = layers_of(net.shape);
    Signal trunk = rectified(plain_layer(net, layers.stem, {planes.begin(), planes.end()}));
    for (const BlockLayers& block : layers.blocks) {
        trunk = plain_block(net, block, trunk);
    }
    const Signal policy =
        plain_layer(net, layers.policy_output, rectified(plain_layer(net, layers.policy_hidden, trunk)));
    for (size_t index = 0; index < kPolicySize; ++index) {
        ASSERT_NEAR(found.logits[index], policy[policy_head_offsets()[index]], 1e-5);
    }
    const Signal value = plain_head(net, layers.value, trunk);
    for (size_t result = 0; result < 3; ++result) {
        EXPECT_NEAR(found.wdl[result],
                    std::exp(value[result]) / (std::exp(value[0]) + std::exp(value[1]) + std::exp(value[2])),
                    1e-6);
    }
    EXPECT_NEAR(found.plies_left, layers.moves_left ? plain_head(net, *layers.moves_left, trunk)[0] : 0,
                1e-5);
}

TEST(LeelaEvaluator, EqualsAPlainForwardPassForEveryKindOfShape) {
    const History history = History::from_fen("r3k2r/1P3ppp/2n5/8/2B1P3/8/5PPP/R3K2R b Kq - 41 60");
    for (const std::string& shape : sample_shapes()) {
        SCOPED_TRACE(shape);
        const FloatNet net = random_net(shape);
        const InputPlanes input = history.planes(net.input_format(), HistoryFill::always);
        Evaluation found;
        Evaluator(net, 1).evaluate({&input, 1}, {&found, 1});
        expect_plain_answer(net, input, found);
    }
}

void expect_answers_at_any_batch_size(Evaluator& evaluator, std::span<const InputPlanes> inputs,
                                      std::span<const Evaluation> expected) {
    for (const size_t count : {size_t{0}, size_t{1}, size_t{7}, inputs.size()}) {
        std::vector<Evaluation> found(count);
        evaluator.evaluate(inputs.first(count), found);
        for (size_t index = 0; index < count; ++index) {
            EXPECT_TRUE(found[index].logits == expected[index].logits);
            EXPECT_EQ(found[index].wdl, expected[index].wdl);
            EXPECT_EQ(found[index].plies_left, expected[index].plies_left);
        }
    }
}

TEST(LeelaEvaluator, AnAnswerDependsNeitherOnTheBatchNorOnTheThreadsNorOnOtherCallers) {
    const FloatNet net = random_net(sample_shapes()[1]);
    std::vector<InputPlanes> inputs;
    std::vector<Evaluation> alone;
    for (const chess::Position& position : chess::varied_positions(29)) {
        inputs.push_back(History(position).planes(InputFormat::classical, HistoryFill::always));
        Evaluator(net, 1).evaluate({&inputs.back(), 1}, {&alone.emplace_back(), 1});
    }
    for (const size_t threads : {1, 3, 8}) {
        Evaluator evaluator(net, threads);
        const std::jthread other([&] { expect_answers_at_any_batch_size(evaluator, inputs, alone); });
        expect_answers_at_any_batch_size(evaluator, inputs, alone);
    }
}

TEST(LeelaEvaluator, ANetThatOverflowsIsRefused) {
    FloatNet net = random_net(sample_shapes()[0]);
    std::ranges::fill(net.layers["stem"].weights, 1e37F);
    EXPECT_TRUE(fails_with([&] { read_positions(net, sample_questions()); }, "overflows"));
}

// A row has a FEN, moves, the history fill, a hash, q, d, m, and move:index:logit for each legal move.
void expect_lc0_row(const FloatNet& net, Evaluator& evaluator, std::string_view row,
                    const Tolerances& within) {
    const std::vector<std::string_view> cells = split(row, '\t');
    const auto number = [](std::string_view text) { return std::stod(std::string(text)); };
    const search::Question question =
        search::parse_question(fmt::format("{} moves {}", cells[0], cells[1] == "-" ? "" : cells[1]));
    const Reading reading =
        read_positions(evaluator, net.shape, {&question, 1}, {.history_fill = std::string(cells[2])}).front();
    EXPECT_NEAR(reading.value, number(cells[4]), within.value);
    EXPECT_NEAR(reading.wdl[1], number(cells[5]), within.value);
    EXPECT_NEAR(reading.plies_left.value_or(0), number(cells[6]), within.plies);
    ASSERT_EQ(reading.moves.size(), split_words(cells[7]).size());
    for (const std::string_view word : split_words(cells[7])) {
        const std::vector<std::string_view> parts = split(word, ':');
        const auto found =
            std::ranges::find(reading.moves, std::lround(number(parts[1])), &MoveChance::index);
        ASSERT_NE(found, reading.moves.end()) << word;
        EXPECT_EQ(chess::to_uci(found->move, true), parts[0]);
        EXPECT_NEAR(found->logit, number(parts[2]), within.logit) << word;
    }
}

void expect_lc0_table(const FloatNet& net, const std::string& path, const Tolerances& within) {
    Evaluator evaluator(net, 1);
    LineReader lines(path);
    lines.next();
    size_t rows = 0;
    for (; const std::optional<std::string_view> row = lines.next(); ++rows) {
        SCOPED_TRACE(lines.where());
        expect_lc0_row(net, evaluator, *row, within);
    }
    EXPECT_EQ(rows, 24U);
}

TEST(LeelaEvaluator, PublishedNetsGiveLc0sAnswersAlsoWhenImportedAndExportedAgain) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    for (const std::string name : {"maia-1900", "tiny-16x2"}) {
        const std::string stem = outside_data("leela/nets/" + name);
        train::NetFile file = {stem + ".pb.gz", ByteReader(stem + ".pb.gz")};
        FloatNet net = read_weights_file(file);
        expect_lc0_table(net, stem + ".eval.tsv", {.logit = 1e-4, .value = 1e-5, .plies = 1e-3});
        fit_norm_limits(net);
        expect_lc0_table(decode_weights(encode_weights(net)), stem + ".eval.tsv",
                         {.logit = 1e-3, .value = 1e-4, .plies = 0.03});
    }
}

TEST(LeelaSearch, PlaysTheFirstChoiceOfThePolicyWithTheGamesHistory) {
    const ScratchFolder folder;
    const FloatNet net = random_net(sample_shapes()[3]);
    const std::string path = folder.write("a.pb", encode_weights(net));
    train::NetFile file = {path, ByteReader(path)};
    const auto searcher = load_chess_net(file)->make_searcher({.is_policy_only = true});
    const std::atomic<bool> stop = false;
    for (const search::Question& question : sample_questions()) {
        const search::Finding finding =
            searcher->search(question.game, {}, stop, [](const search::Finding&) {});
        EXPECT_EQ(finding.line.at(0), read_positions(net, {&question, 1}).front().moves.front().move);
    }
}

}  // namespace
}  // namespace plyline::leela
