#include "nnue/description/shape.h"

#include <fmt/ranges.h>

#include "core/net_keys.h"
#include "nnue/parameters.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

constexpr std::string_view kTenBuckets = "0/1/2/3/4/4/5/5/6/6/6/6/7/7/7/7/8/8/8/8/8/8/8/8/9/9/9/9/9/9/9/9";

// "32x1024 32x64 1x128".
std::string dense_layers_of(const Shape& shape) {
    std::vector<std::string> layers;
    layers.reserve(shape.head.layers.size());
    for (const DenseLayer& layer : shape.head.layers) {
        layers.push_back(fmt::format("{}x{}", layer.outputs, layer.inputs));
    }
    return fmt::format("{}", fmt::join(layers, " "));
}

// "l0w:i16*255 ...", with a T after a transposed one.
std::string stored_tensors_of(const std::string& net) {
    std::vector<std::string> tensors;
    const Shape shape = parse_shape(net);
    for (const auto& item : shape.file_layout().items) {
        const auto& tensor = std::get<StoredTensor>(item);
        const Storage& storage = shape.quantisation.of(tensor.role, tensor.layer);
        constexpr std::array<std::string_view, 4> kTypes = {"i8", "i16", "i32", "f32"};
        tensors.push_back(fmt::format("{}:{}*{}{}", tensor.name, kTypes[static_cast<size_t>(storage.type)],
                                      storage.scale, tensor.order.empty() ? "" : "T"));
    }
    return fmt::format("{}", fmt::join(tensors, " "));
}

std::string net_of_recipe(std::string_view recipe, const std::optional<std::string>& typed) {
    const ScratchFolder folder;
    NetKeys keys;
    for (const RecipeLine& line : read_recipe_file(folder.write("net.recipe", recipe))) {
        keys.take(line);
    }
    Options options;
    if (typed) {
        options.add("net", *typed);
    }
    keys.apply(typed, options);
    return parse_shape(options.required_text("net")).name;
}

TEST(Shape, StockfishsVersionsHaveTheEnginesLayersAndHashes) {
    struct Version {
        std::string net;
        std::string layers;
        uint32_t transformer_hash;
    };
    for (const Version& version : {Version{"sf12", "32x512 32x32 1x32", 0x5D69D7B8},
                                   {"sf15.1", "16x1024 32x30 1x32", 0x7F2344B8},
                                   {"sf16", "16x1536 32x30 1x32", 0x7F2340B8},
                                   {"sf16.1", "16x2560 32x30 1x32", 0x7F2358B8},
                                   {"sf17", "16x3072 32x30 1x32", 0x7F2354B8},
                                   {"sf-small", "16x128 32x30 1x32", 0x7F234DB8},
                                   {"sf18", "16x1024 32x30 1x32", 0x8F2344B8},
                                   {"sf-dev-2026-08", "32x1024 32x64 1x128", 0xCB685313}}) {
        const Shape shape = parse_shape(version.net);
        EXPECT_EQ(dense_layers_of(shape), version.layers) << version.net;
        EXPECT_EQ(shape.features->hash ^ 2 * shape.width, version.transformer_hash) << version.net;
    }
}

TEST(Shape, BulletsMultiLayerExampleIsStoredAsThere) {
    const std::string net =
        fmt::format("chess768:hidden=1024,king-buckets={},activation=pairwise,output-buckets=8,layers=16/32",
                    kTenBuckets);
    const Shape shape = parse_shape(net);
    EXPECT_EQ(shape.features->rows(), 7680);
    EXPECT_EQ(dense_layers_of(shape), "16x1024 32x16 1x32");
    EXPECT_EQ(stored_tensors_of(net),
              "l0w:i16*255 l0b:i16*255 l1w:i8*64 l1b:f32*1 l2w:f32*1 l2b:f32*1 l3w:f32*1 l3b:f32*1");
    // A row and its factor.
    EXPECT_FLOAT_EQ(Parameters(shape)[0].limit, 0.99F);
    EXPECT_FLOAT_EQ(Parameters(shape)[2].limit, 0.99F);
}

TEST(Shape, QuantisationAndTensorOrderAreTheUsersToSet) {
    EXPECT_EQ(stored_tensors_of("chess768"), "l0w:i16*255 l0b:i16*255 l1w:i16*64 l1b:i16*16320");
    EXPECT_EQ(stored_tensors_of("chess768:qa=181,qb=32,l1w=i8 input-major,l1b=i32,order=l1b l1w l0b l0w"),
              "l1b:i32*5792 l1w:i8*32T l0b:i16*181 l0w:i16*181");
    EXPECT_DOUBLE_EQ(parse_shape("chess768:qb=128,l1w=i8").quantisation.layers[0].weights.limit, 127.0 / 128);
}

TEST(Shape, EveryWayOfTypingANetHasOneSpellingWhichReadsBack) {
    const std::string buckets = fmt::format("chess768:hidden=128,king-buckets={},mirror=1", kTenBuckets);
    const std::vector<std::pair<std::string, std::string>> spellings = {
        {"SF17:hidden=3072", "sf17"},
        {"chess768:Output_Buckets=8, hidden=1k,qa=255", "chess768:hidden=1000,output-buckets=8"},
        {"chess768:layers=[16, 32],layer-activation=crelu crelu",
         "chess768:hidden=128,layers=16/32,layer-activation=crelu"},
        {"chess768:king-buckets={0,1,2,3, 4,4,5,5, 6,6,6,6, 7,7,7,7, 8,8,8,8, 8,8,8,8, 9,9,9,9, 9,9,9,9,};",
         buckets},
        {"chess768:mirror=yes,king-buckets=0 1 2 3 13 12 11 10  4 4 5 5 15 15 14 14  6 6 6 6 16 16 16 16 "
         "7 7 7 7 17 17 17 17  8 8 8 8 18 18 18 18  8 8 8 8 18 18 18 18  9 9 9 9 19 19 19 19 "
         "9 9 9 9 19 19 19 19",
         buckets}};
    for (const auto& [typed, spelling] : spellings) {
        EXPECT_EQ(parse_shape(typed).name, spelling);
        EXPECT_EQ(parse_shape(spelling).name, spelling);
    }
}

TEST(Shape, AMistakeIsRefusedWithItsCause) {
    const std::vector<std::pair<std::string, std::string>> mistakes = {
        {"sf20", "unknown NNUE 'sf20'"},
        {"sf16:hidden=100", "multiple of 32"},
        {"chess768:hiden=64", "did you mean hidden?"},
        {"chess768:hidden=1e9", "between 1 and 8192"},
        {"chess768:hidden=33,activation=pairwise", "must be even"},
        {"chess768:king-buckets=0 1 2", "has 3 entries"},
        {"chess768:king-buckets=0 -1", "as entry 2"},
        {fmt::format("chess768:king-buckets={},mirror=0", kTenBuckets), "needs mirror=1"},
        {"chess768:factors=1", "need king-buckets"},
        {"chess768:order=l0w l0b", "must name each of l0w, l0b, l1w, l1b once"},
        {"chess768:l0w=f32", "must be i8 or i16"},
        {"chess768:l2w=i8", "unknown shape option 'l2w'"}};
    for (const auto& mistake : mistakes) {
        EXPECT_TRUE(fails_with([&] { parse_shape(mistake.first); }, mistake.second)) << mistake.first;
    }
}

TEST(Shape, ARecipeSetsItKeyByKeyAndTheCommandLineHasTheLastWord) {
    const std::string_view recipe = "net.hidden = 512\nnet = chess768\nnet.layers = 16, 32  # two more\n";
    EXPECT_EQ(net_of_recipe(recipe, std::nullopt), "chess768:hidden=512,layers=16/32");
    EXPECT_EQ(net_of_recipe(recipe, "chess768:hidden=32"), "chess768:hidden=32,layers=16/32");
    EXPECT_EQ(net_of_recipe(recipe, "sf18"), "sf18");
    EXPECT_TRUE(fails_with([] { net_of_recipe("net.hidden = 64", std::nullopt); }, "line 1"));
}

}  // namespace
}  // namespace plyline::nnue
