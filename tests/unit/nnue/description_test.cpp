#include <fmt/ranges.h>

#include "chess/fen.h"
#include "core/random.h"
#include "core/text.h"
#include "nnue/description/difference.h"
#include "nnue/description/statements.h"
#include "nnue/model/feature_index.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

constexpr std::string_view kSmallNet = R"([net]
inputs = pieces
hidden = 64
output-buckets = 2
L1 = 8
L2 = 16
L3 = 1
x = pairwise(acc) >> 9
a = dual(L1 x)
b = crelu(L2 a) + a
y = L3 b
l0w = i16 * 255
l0b = i16
l1w = i8 * 64
l1b = f32
l2w = f32
l2b = f32
l3w = f32
l3b = f32
scale = 400
file = "Ab", l0w, l0b, l1w, l1b, l2w, l2b, l3w, l3b
)";

Shape shape_of_text(std::string_view text) {
    const ScratchFolder folder;
    return parse_shape(folder.write("my.recipe", text));
}

std::string replaced(std::string_view from, std::string_view to) {
    std::string text(kSmallNet);
    return text.replace(text.find(from), from.size(), to);
}

TEST(Description, AMistakeGetsItsLineAndItsCause) {
    struct Mistake {
        std::string_view from;
        std::string_view to;
        std::string_view message;
    };
    for (const Mistake& mistake : {
             Mistake{"hidden", "hiden", "line 3: hiden is no setting; did you mean hidden?"},
             {"= pieces", "= pieces + treats", "line 2: inputs has 'treats' where one of"},
             {"= pieces", "= pieces + threats", "my.recipe: threats is missing"},
             {"buckets = 2", "buckets = 0 1 2", "line 4: output-buckets has 3 entries"},
             {"buckets = 2", "buckets = n - 3", "line 4: output-buckets gives -1 for 2 pieces"},
             {"buckets = 2", "bucket = 2", "line 4: unknown shape option 'output-bucket'"},
             {"L2 = 16", "L2 = 15", "line 10: b has 15 values on the left of + and 16 on the right"},
             {"L2 = 16\n", "\n", "line 10: b applies l2, but no line gives its outputs"},
             {"dual(", "duel(", "line 9: a has the function 'duel'"},
             {"L1 x)", "L1 x", "line 9: a ends where ')' should come"},
             {"L1 x", "L1 b", "line 9: a makes b depend on itself"},
             {"+ a", "+ c", "line 10: b uses 'c', which no line defines"},
             {"+ a", "+ x", "line 10: b uses the accumulators"},
             {"+ a", "+ a[0:17]", "line 10: b has 17 as an end, which must be an integer from 1 to 16"},
             {"L2 a", "L2 (a >> 2)", "line 10: b shifts a value that an f32 tensor has made a float"},
             {"L3 = 1", "L3 = 3", "line 11: y has 3 values"},
             {"l0b = i16", "l0b = i16 * 256", "line 13: l0b is added to l0w, so its scale must be 255 too"},
             {"i8 * 64", "i8", "line 14: l1w ends where a scale"},
             {"i8 * 64", "i8 * 64, [in][out]", "line 14: l1w has an order without [bucket]"},
             {"i8 * 64", "i8 * 64, [bucket][in/5][out][5]", "line 14: l1w cannot divide the 64 values"},
             {"l2b = f32", "l2w = f32", "line 17: 'l2w' was given before, in line 16"},
             {"= 400", "= 400 / 0", "line 20: scale divides by 0"},
             {", l3b", "", "line 21: file leaves out l3b"},
             {", l3b", ", l3b, u8 256", "line 21: file has 256 as a constant"},
             {"Ab\"", "Ab", "line 21: file has a stray"},
         }) {
        EXPECT_TRUE(fails_with([&] { shape_of_text(replaced(mistake.from, mistake.to)); }, mistake.message))
            << mistake.message;
    }
}

TEST(Description, LinesInAnyOrderAndWithAnyBlanksAndCommentsAreOneNet) {
    const Shape plain = shape_of_text(kSmallNet);
    EXPECT_EQ(parse_shape(plain.name).name, plain.name);
    EXPECT_FALSE(difference(parse_shape(plain.name), plain));
    Random random(1);
    for (int trial = 0; trial < 50; ++trial) {
        std::vector<std::string_view> lines = split(kSmallNet, '\n');
        random.shuffle(std::span(lines).subspan(1));
        std::string text;
        for (const char letter : fmt::to_string(fmt::join(lines, "  # a = b\r\n"))) {
            constexpr std::array<std::string_view, 3> kBlanks = {" ", " \t ", "\u00A0"};
            text += letter == ' ' ? kBlanks[random.below(kBlanks.size())] : std::string_view(&letter, 1);
        }
        EXPECT_EQ(shape_of_text(text).name, plain.name) << text;
    }
}

TEST(Description, APrintedPresetIsThatNet) {
    for (const Preset& preset : all_presets()) {
        EXPECT_EQ(difference(shape_of_text(description_text(preset.name)), parse_shape(preset.name)),
                  std::nullopt)
            << preset.name;
    }
    EXPECT_EQ(shape_of_text("[net]\nnet = sf19\nhidden = 1k + 24").name, "sf19");
    EXPECT_EQ(shape_of_text("[net]\nscale = 300\nnet = obsidian-2025-06\nhidden = 64").name,
              "obsidian-2025-06:hidden=64,scale=300");
}

TEST(Description, ADifferenceIsNamed) {
    const auto between = [](const std::string& held, const std::string& wanted) {
        return difference(parse_shape(held), parse_shape(wanted)).value_or("none");
    };
    EXPECT_EQ(between("sf19", "sf-dev-2026-08"), "none");
    EXPECT_EQ(between("akimbo-2025-02:hidden=8", "akimbo-2025-02"), "hidden is 8, not 1024");
    EXPECT_EQ(between("obsidian-2025-06", "obsidian-2025-06:b=screlu(L2 a)"),
              "layer 3 is 1 of crelu(z2), not 1 of screlu(z2)");
    EXPECT_EQ(between("obsidian-2025-06", "obsidian-2025-06:output-buckets=(n - 1) / 4"),
              "output bucket for 5 pieces is 0, not 1");
    EXPECT_EQ(between("obsidian-2025-06", "obsidian-2025-06:l2w=f32"), "the file's layout differs");
}

TEST(Description, QueensChooseTheBucketsOfOctobersStockfish) {
    const Shape shape = parse_shape("sf-dev-2026-10");
    const chess::Position position = chess::parse_fen("4k3/8/8/8/8/8/PPP5/3Q2K1 b - - 0 1");
    EXPECT_EQ(shape.stack_of(shape.features->material_of(position)), 4 * 1 + 1);
    std::array<uint16_t, kMostPieces> rows{};
    // The queen comes first. White's king on g1 is bucket 29, and Black's on e8 is 31.
    active_rows(*shape.features, position, chess::Color::white, rows);
    EXPECT_EQ(rows[0], 1408 * 29 + 64 * 8 + 3);
    active_rows(*shape.features, position, chess::Color::black, rows);
    EXPECT_EQ(rows[0], 1408 * 31 + 704 + 64 * 9 + 59);
}

TEST(Description, AClockHasTheRowOfTheLastPlyThatItHasReached) {
    const Shape shape = shape_of_text(
        replaced("inputs = pieces", "inputs = pieces + clock\nclock = 14 22 30\nl0c = i16") + "l0c");
    const auto rows_at = [&](int clock) {
        return active_relations(*shape.features,
                                chess::parse_fen(fmt::format("4k3/8/8/8/8/8/8/4K2R w - - {} 90", clock)),
                                chess::Color::black);
    };
    EXPECT_TRUE(rows_at(13).empty());
    EXPECT_EQ(rows_at(14), std::vector<uint32_t>{0});
    EXPECT_EQ(rows_at(29), std::vector<uint32_t>{1});
    EXPECT_EQ(rows_at(99), std::vector<uint32_t>{2});
}

}  // namespace
}  // namespace plyline::nnue
