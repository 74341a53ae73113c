// Holds the presets to what their engines computed with seeded nets. See tests/data/README.md.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "chess/fen.h"
#include "chess/varied_positions.h"
#include "core/checksum.h"
#include "core/output_file.h"
#include "engine/sample_nets.h"
#include "nnue/engine/fast_evaluator.h"
#include "nnue/engine/listed_file.h"
#include "nnue/engine/net_formats.h"
#include "nnue/engine/plain_inference.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

struct Answers {
    std::string preset;
    uint64_t file_checksum = 0;  // Of the file that the engine loaded, unpacked.
    std::vector<int32_t> values;
};

std::vector<Answers> stored_answers() {
    std::vector<Answers> all;
    std::istringstream table(file_contents(own_data("nets/presets.tsv")));
    for (std::string line; std::getline(table, line);) {
        std::istringstream words(line);
        Answers& answers = all.emplace_back();
        words >> answers.preset >> std::hex >> answers.file_checksum >> std::dec;
        answers.values.assign(std::istream_iterator<int32_t>(words), {});
    }
    return all;
}

uint64_t unpacked_checksum(const std::string& path, const Shape& shape) {
    PageBuffer<std::byte> bytes(2 * padded_bytes(shape));
    return checksum(bytes.span().first(ByteReader(path).read(bytes.span())));
}

std::vector<std::string> engine_presets() {
    std::vector<std::string> names = shape_names();
    std::erase_if(names,
                  [](const std::string& name) { return name.starts_with("sf") || name == "chess768"; });
    return names;
}

TEST(Presets, GiveTheFilesThatTheEnginesLoadedAndTheirValuesInAThousandPositions) {
    const std::vector<chess::Position> positions = chess::varied_positions(1000);
    const ScratchFolder folder;
    std::vector<std::string> checked;
    for (const Answers& answers : stored_answers()) {
        const auto net = std::make_shared<const IntegerNet>(lifelike_net(answers.preset));
        save_net(*net, folder.path("net"));
        EXPECT_EQ(unpacked_checksum(folder.path("net"), net->shape), answers.file_checksum) << answers.preset;
        const int32_t room =
            net->layers.back().weights.empty() ? 1 : 0;  // Floats are summed in another order.
        FastEvaluator evaluator(net);
        ASSERT_EQ(answers.values.size(), positions.size());
        for (size_t index = 0; index < positions.size(); ++index) {
            ASSERT_NEAR(evaluator.value(positions[index]), answers.values[index], room)
                << answers.preset << " " << index;
        }
        EXPECT_GT(std::set(answers.values.begin(), answers.values.end()).size(), 100) << answers.preset;
        checked.push_back(answers.preset);
    }
    EXPECT_EQ(checked, engine_presets());
}

TEST(Presets, ReadBackWhatTheyWriteAndHaveOneValueInPlainAndFastCode) {
    const ScratchFolder folder;
    for (const std::string& preset : shape_names()) {
        const std::string name = preset + ":hidden=32";
        const auto net = std::make_shared<const IntegerNet>(lifelike_net(name));
        save_net(*net, folder.path("net"));
        EXPECT_TRUE(have_equal_integers(load_net(folder.path("net"), name), *net)) << name;
        FastEvaluator evaluator(net);
        for (const chess::Position& position : chess::varied_positions(60)) {
            ASSERT_EQ(evaluator.value(position),
                      evaluate_plainly(*net, {*net->shape.features, position}).value)
                << name;
        }
    }
}

TEST(Presets, ASquareOverflowsUnlessTheEngineClampsFirst) {
    const auto evaluate = [](const std::string& name) {
        IntegerNet net(parse_shape(name));
        std::ranges::fill(net.layers[0].biases, -50'000);
        std::ranges::fill(net.layers[2].weights, 2);
        return evaluate_plainly(net, {*net.shape.features, chess::Position::start()});
    };
    EXPECT_EQ(evaluate("stormphrax-2026-07:hidden=4").peaks.square, 2'500'000'000);
    // 32 squares of 1, each with the weight 2/64.
    const PlainResult clamped = evaluate("stormphrax-2026-07:hidden=4,squares=clamped");
    EXPECT_EQ(clamped.value, 400);
    EXPECT_EQ(clamped.peaks.square, 0);
}

TEST(Presets, StockfishOfOctoberHasTheSizeAndHashesOfItsPublishedNet) {
    const IntegerNet net(parse_shape("sf-dev-2026-10"));
    const std::string bytes = file_bytes(net);
    EXPECT_EQ(bytes.size(), 113'178'896);
    EXPECT_EQ(bytes.substr(0, 16),
              std::string("\xFA\x8A\x44\x6A\x39\x8C\xCD\xE5\0\0\0\0\x2F\xFD\xFE\x86", 16));
}

// For new answers: it writes the nets and the positions to the working folder, and prints each line's start.
TEST(Presets, DISABLED_WriteTheSeededNets) {
    std::string fens;
    for (const chess::Position& position : chess::varied_positions(1000)) {
        fens += to_fen(position) + "\n";
    }
    write_whole_file("positions.fen", fens);
    for (const std::string& preset : engine_presets()) {
        const IntegerNet net = lifelike_net(preset);
        save_net(net, preset + ".nnue");
        EXPECT_TRUE(have_equal_integers(load_net(preset + ".nnue", preset), net));
        fmt::print("{}\t{:016X}\n", preset, unpacked_checksum(preset + ".nnue", net.shape));
    }
}

}  // namespace
}  // namespace plyline::nnue
