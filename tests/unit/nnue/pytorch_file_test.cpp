#include "nnue/pytorch_file.h"

#include <map>
#include <numeric>

#include <fmt/ranges.h>

#include "nnue/parameters.h"
#include "nnue/pytorch_layout.h"
#include "support/test_files.h"
#include "train/formats/state_dict.h"

namespace plyline::nnue {
namespace {

// Each value is its own index, plus a fraction that tells the tensors apart.
train::Weights numbered_weights(const std::string& net) {
    train::Weights weights = {.net = parse_shape(net).name};
    for (const Parameter& parameter : Parameters(parse_shape(net))) {
        weights.tensors.push_back(parameter.tensor);
    }
    weights.read = [](const train::TensorInfo& tensor, std::span<float> values) {
        std::iota(values.begin(), values.end(), tensor.name.find("psqt") == std::string::npos ? 0.0F : 0.5F);
    };
    return weights;
}

template <typename Source>
std::vector<float> values_in(const Source& source, const train::TensorInfo& tensor) {
    std::vector<float> values(tensor.size());
    source.read(tensor, values);
    return values;
}

std::string describe_layout(const std::string& net) {
    const Shape shape = parse_shape(net);
    std::string text;
    for (const PytorchTensor& tensor : pytorch_layout(shape, pytorch_namings(shape).front())) {
        if (tensor.info.name.ends_with("weight")) {
            text += fmt::format("{} {}\n", tensor.info.name, fmt::join(tensor.info.shape, "x"));
        }
    }
    return text;
}

// Those of nnue-pytorch at 826abb94, c0c7b51a and 9f729465.
TEST(PytorchFile, NamesAndShapesAreThoseOfEachNetsOwnTrainer) {
    EXPECT_EQ(describe_layout("sf12"),
              "input.weight 41728x256\nl1.weight 32x512\nl2.weight 32x32\noutput.weight 1x32\n");
    EXPECT_EQ(
        describe_layout("sf15.1"),
        "input.weight 23296x1032\nlayer_stacks.l1.weight 128x1024\nlayer_stacks.l1_fact.weight 16x1024\n"
        "layer_stacks.l2.weight 256x30\nlayer_stacks.output.weight 8x32\n");
    EXPECT_EQ(describe_layout("sf-dev-2026-08"),
              "input.features.0.weight 59808x1032\ninput.features.1.weight 4560x1032\n"
              "input.features.2.weight 24576x1032\ninput.features.2.virtual_weight 768x1032\n"
              "layer_stacks.l1.linear.weight 256x1024\nlayer_stacks.l1.factorized_linear.weight 32x1024\n"
              "layer_stacks.l2.linear.weight 256x64\nlayer_stacks.output.linear.weight 8x128\n");
}

TEST(PytorchFile, TodaysNamingHasPsqtAsLastColumnsAndAPlaneForEachKing) {
    const ScratchFolder folder;
    write_pytorch_file(numbered_weights("sf-dev-2026-08:hidden=32"), folder.path("a.pt"));
    const train::StateDict file(folder.path("a.pt"));
    const std::vector<float> pairs = values_in(file, {"model.input.features.1.weight", {4560, 40}});
    EXPECT_EQ(pairs[40 + 31], (59808 + 1) * 32 + 31);
    EXPECT_EQ(pairs[40 + 33], (59808 + 1) * 8 + 1.5);

    // Bucket 31 has its king on e1, square 4.
    const std::vector<float> pieces = values_in(file, {"model.input.features.2.weight", {24576, 40}});
    EXPECT_EQ(pieces[(768 * 31 + 640 + 4) * 40], (704 * 31 + 640 + 4) * 32);
    EXPECT_EQ(pieces[(768 * 31 + 704 + 60) * 40], (704 * 31 + 640 + 60) * 32);
    EXPECT_EQ(pieces[(768 * 31 + 640 + 60) * 40], 0);
}

TEST(PytorchFile, EveryValueComesBack) {
    const ScratchFolder folder;
    for (const char* net : {"sf12:hidden=32", "sf16:hidden=32,factors=0", "sf18:hidden=32",
                            "sf-dev-2026-08:hidden=32", "chess768:hidden=8,output-buckets=2,layers=4"}) {
        const train::Weights written = numbered_weights(net);
        write_pytorch_file(written, folder.path("a.pt"));
        const train::Weights found = read_pytorch_file(folder.path("a.pt"), net);
        ASSERT_TRUE(found.tensors == written.tensors) << net;
        for (const train::TensorInfo& tensor : found.tensors) {
            EXPECT_TRUE(values_in(found, tensor) == values_in(written, tensor)) << net << " " << tensor.name;
        }
    }
}

TEST(PytorchFile, AVersionIsRecognisedAndFactorsAreAddedInOrStartAtZero) {
    const ScratchFolder folder;
    const std::string path = folder.path("a.pt");
    write_pytorch_file(numbered_weights("sf-small"), path);
    EXPECT_EQ(read_pytorch_file(path, std::nullopt).net, "sf-small");
    const train::Weights folded = read_pytorch_file(path, "sf-small:factors=0");
    EXPECT_EQ(values_in(folded, {"psqt.weight", {22528, 8}})[(704 + 3) * 8],
              (704 + 3) * 8 + 0.5 + 3 * 8 + 0.5);

    write_pytorch_file(folded, path);
    EXPECT_EQ(values_in(read_pytorch_file(path, std::nullopt), {"psqt.factor", {768, 8}}),
              std::vector<float>(size_t{768} * 8));
}

TEST(PytorchFile, AnotherShapeIsRefusedByTheTensorThatDiffers) {
    const ScratchFolder folder;
    const std::string path = folder.path("a.pt");
    write_pytorch_file(numbered_weights("chess768:hidden=8,pawn-pairs=1"), path);
    const std::map<std::optional<std::string>, std::string> causes = {
        {std::nullopt, "name its shape with --net"},
        {"chess768:hidden=16,pawn-pairs=1", "\"transformer.weight\" is 768 x 8, not 768 x 16"},
        {"chess768:hidden=8", "no place for its tensor \"relation.weight\""},
        {"sf12", "no tensor \"input.weight\""}};
    for (const auto& cause : causes) {
        EXPECT_TRUE(fails_with([&] { read_pytorch_file(path, cause.first); }, cause.second));
    }
}

}  // namespace
}  // namespace plyline::nnue
