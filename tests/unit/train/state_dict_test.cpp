#include "train/formats/state_dict.h"

#include <filesystem>
#include <numeric>

#include "core/error.h"
#include "support/packed_files.h"
#include "support/test_files.h"
#include "train/formats/pickle.h"

namespace plyline::train {
namespace {

std::vector<float> state_values(const StateDict& file, const TensorInfo& tensor) {
    std::vector<float> values(tensor.size());
    file.read(tensor, values);
    return values;
}

void read_all_state(const std::string& path) {
    const StateDict file(path);
    for (const TensorInfo& tensor : file.tensors()) {
        if (tensor.size() < 1000) {
            state_values(file, tensor);
        }
    }
}

class SavedByTorch : public testing::TestWithParam<const char*> {};

TEST_P(SavedByTorch, GivesEveryTypeAndViewAndRunsNothing) {
    using Values = std::vector<float>;
    const StateDict file(own_data(GetParam()));
    EXPECT_EQ(file.tensors().size(), 9U);
    EXPECT_EQ(state_values(file, {"model.plain", {2, 3}}), (Values{0, 1, 2, 3, 4, 5}));
    EXPECT_EQ(state_values(file, {"model.turned", {3, 2}}), (Values{0, 3, 1, 4, 2, 5}));
    EXPECT_EQ(state_values(file, {"model.tail", {2}}), (Values{4, 5}));
    EXPECT_EQ(state_values(file, {"model.half", {3}}), (Values{-1.5F, 0x1p-24F, 65504}));
    EXPECT_EQ(state_values(file, {"model.brain", {2}}), (Values{0.25F, -3}));
    EXPECT_EQ(state_values(file, {"model.wide", {1}}), (Values{0.5F}));
    EXPECT_EQ(state_values(file, {"model.count", {}}), (Values{7}));
    EXPECT_EQ(state_values(file, {"model.parameter", {2}}), (Values{1, 1}));
    EXPECT_EQ(state_values(file, {"state.0.step", {}}), (Values{3}));
    EXPECT_EQ(file.integer("frames"), 5'000'000'000);
    EXPECT_FALSE(std::filesystem::exists("pickle-was-executed"));
    EXPECT_TRUE(
        fails_with([&] { state_values(file, {"model.plain", {3, 2}}); }, "[2, 3], and the net needs [3, 2]"));
    EXPECT_TRUE(fails_with([&] { state_values(file, {"absent", {1}}); }, "no tensor 'absent'"));
}

TEST_P(SavedByTorch, IsRefusedByNameWhenCutShort) {
    const std::string bytes = file_contents(own_data(GetParam()));
    const ScratchFolder folder;
    for (size_t size = 0; size < bytes.size(); size += 13) {
        EXPECT_TRUE(
            fails_with([&] { read_all_state(folder.write("cut.pt", bytes.substr(0, size))); }, "cut.pt: "));
    }
}

TEST_P(SavedByTorch, IsReadOrRefusedWhateverByteIsChanged) {
    const std::string bytes = file_contents(own_data(GetParam()));
    const ScratchFolder folder;
    size_t refused = 0;
    for (size_t place = 0; place < bytes.size(); place += 3) {
        std::string changed = bytes;
        changed[place] = static_cast<char>(~changed[place]);
        try {
            read_all_state(folder.write("changed.pt", changed));
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 100U);
}

INSTANTIATE_TEST_SUITE_P(StateDict, SavedByTorch, testing::Values("pytorch/nested.pt", "pytorch/legacy.pt"));

TEST(StateDict, AWholeModuleHasTheNamesOfItsStateDict) {
    const StateDict file(own_data("pytorch/module.pt"));
    EXPECT_EQ(state_values(file, {"0.weight", {1, 2}}), (std::vector<float>{1, 2}));
    EXPECT_EQ(state_values(file, {"0.bias", {1}}), (std::vector<float>{3}));
}

// PyTorch 2.14 loads the stored file with weights_only=True, and finds these values.
TEST(StateDict, WritesTheBytesThatTorchWasSeenToLoad) {
    const ScratchFolder folder;
    const std::vector<TensorInfo> tensors = {{"a.weight", {2, 3}}, {"a.bias", {2}}};
    write_state_dict(folder.path("ours.pt"), tensors, [](const TensorInfo&, std::span<float> values) {
        std::iota(values.begin(), values.end(), 1.0F);
    });
    std::string bytes = file_contents(folder.path("ours.pt"));
    EXPECT_TRUE(looks_like_state_dict(std::as_bytes(std::span(bytes))));
    EXPECT_EQ(StateDict(folder.path("ours.pt")).tensors(), tensors);
    EXPECT_EQ(bytes, file_contents(own_data("pytorch/ours.pt")));

    bytes[bytes.find("\x80\x3f")] = 0;
    EXPECT_TRUE(fails_with([&] { read_all_state(folder.write("bad.pt", bytes)); }, "'a.weight' is damaged"));
}

TEST(StateDict, TheFirstReleasesFileStillReadsAndIsKnownAsOurs) {
    const StateDict file(own_data("pytorch/ours-v1.pt"));
    EXPECT_EQ(state_values(file, {"a.bias", {2}}), (std::vector<float>{1, 2}));
    for (const char* name : {"pytorch/ours-v1.pt", "pytorch/ours.pt"}) {
        const std::string bytes = file_contents(own_data(name));
        EXPECT_TRUE(is_own_state_dict(std::as_bytes(std::span(bytes)))) << name;
    }
}

TEST(StateDict, AFileWithoutChecksumsAndWithAnAccentInItsNameReads) {
    const StateDict file(own_data("pytorch/no-crc.pt"));
    EXPECT_EQ(state_values(file, {"a", {2}}), (std::vector<float>{1, 2}));
}

TEST(StateDict, AMemberThatUnpacksToMoreThanTheFileIsRefused) {
    const ScratchFolder folder;
    const std::string zip = archived({{"a/data.pkl", std::string(100'000, 'N')}}, "zip");
    EXPECT_TRUE(fails_with([&] { read_all_state(folder.write("a.pt", zip)); }, "does not compress"));
}

TEST(Pickle, MoreObjectsThanTheLimitAreRefused) {
    const std::string bytes(Pickle::kMostNodes + 1, 'N');
    std::span<const std::byte> rest = std::as_bytes(std::span(bytes));
    EXPECT_TRUE(fails_with([&] { const Pickle pickle(rest); }, "more than 2097152 objects"));
}

}  // namespace
}  // namespace plyline::train
