// Checkpoints and PyTorch's files.

#include <algorithm>

#include "core/bytes.h"
#include "core/checksum.h"
#include "families/net_files.h"
#include "fuzz/target.h"
#include "support/test_files.h"
#include "train/formats/pickle.h"
#include "train/formats/state_dict.h"
#include "train/formats/zip_members.h"
#include "train/run/run_state.h"

namespace plyline::fuzz {
namespace {

// A header's length of 0 stands for "up to its last braces", and the checksum is made right.
void repair_checkpoint(std::string& file) {
    constexpr std::string_view kLabel = R"("checksum":")";
    constexpr size_t kDigits = 16;
    const size_t end = file.rfind("}}");
    if (end != std::string::npos && end > sizeof(uint64_t) &&
        load_little<uint64_t>(bytes_of(file).data()) == 0) {
        store_little<uint64_t>(bytes_of(file).data(), end + 2 - sizeof(uint64_t));
    }
    if (const size_t label = file.find(kLabel);
        label != std::string::npos && label + kLabel.size() + kDigits <= file.size()) {
        file.replace(label + kLabel.size(), kDigits, kDigits, '0');
        file.replace(label + kLabel.size(), kDigits, fmt::format("{:016x}", checksum(file)));
    }
}

void read_checkpoint(std::string input) {
    repair_checkpoint(input);
    const ScratchFolder folder;
    const std::string path = folder.write("step.safetensors", input);
    Log log;
    const train::Weights weights = find_weights({path}, log).weights;
    for (const train::TensorInfo& tensor : weights.tensors) {
        require(tensor.size() * sizeof(float) <= input.size(), "a tensor lies in the file");
        std::vector<float> values(tensor.size());
        weights.read(tensor, values);
    }
    train::read_run_state(train::Checkpoint(path));
}

// The stored run's metadata, with small tensors.
Seeds checkpoint_seeds() {
    const ScratchFolder folder;
    const train::Checkpoint stored(own_data("run-v1/checkpoints/step-000000008.safetensors"));
    const std::vector<train::TensorInfo> tensors = {{"optimizer.mean", {2}}, {"weight", {2, 3}}};
    train::write_checkpoint(folder.path("seed"), stored.metadata(), tensors,
                            [](const train::TensorInfo& /*tensor*/, std::span<float> values) {
                                std::ranges::fill(values, 1.0F);
                            });
    const std::string padded = file_contents(folder.path("seed"));
    const size_t data_at = padded.size() - (tensors[0].size() + tensors[1].size()) * sizeof(float);
    std::string open_ended = padded.substr(0, padded.rfind("}}") + 2) + padded.substr(data_at);
    store_little<uint64_t>(bytes_of(open_ended).data(), 0);
    return {padded, open_ended};
}

void read_pickle(const std::string& input) {
    std::span<const std::byte> bytes = std::as_bytes(std::span(input));
    const train::Pickle pickle(bytes);
    const auto exists = [&](train::Pickle::Id id) { return id < pickle.nodes().size(); };
    for (const train::Pickle::Node& node : pickle.nodes()) {
        require(std::ranges::all_of(node.items, exists) && exists(node.callee) && exists(node.argument) &&
                    exists(node.state),
                "a node refers only to nodes");
    }
}

Seeds pickle_seeds() {
    Seeds seeds;
    for (const std::string& path : {own_data("pytorch/nested.pt"), own_data("pytorch/module.pt")}) {
        const InputFile file(path);
        for (const auto& [name, size] : train::list_zip(file)) {
            if (name.ends_with("/data.pkl")) {
                seeds.emplace_back(as_text(train::read_zip_member(file, name)));
            }
        }
    }
    return seeds;
}

// A member's CRC is set to 0, which means that there is none.
void read_pytorch(std::string input) {
    constexpr std::string_view kEntryMark = "PK\x01\x02";
    constexpr size_t kCrcAt = 16;
    constexpr size_t kLargestRead = size_t{1} << 12;
    for (size_t at = input.find(kEntryMark);
         at != std::string::npos && at + kCrcAt + sizeof(uint32_t) <= input.size();
         at = input.find(kEntryMark, at + 1)) {
        store_little<uint32_t>(&bytes_of(input)[at + kCrcAt], 0);
    }
    const ScratchFolder folder;
    const std::string path = folder.write("model.pt", input);
    const train::StateDict file(path);
    for (const train::TensorInfo& tensor : file.tensors()) {
        std::vector<float> values(std::min(tensor.size(), kLargestRead));
        succeeds([&] { file.read(tensor, values); });
    }
    Log log;
    succeeds([&] { find_weights({path}, log); });
}

}  // namespace

Targets tensor_targets() {
    return {{"checkpoint", read_checkpoint, checkpoint_seeds},
            {"pickle", read_pickle, pickle_seeds},
            {"pytorch-zip", read_pytorch,
             seed_files({"pytorch/nested.pt", "pytorch/module.pt", "pytorch/ours.pt"})},
            {"pytorch-legacy", read_pytorch, seed_files({"pytorch/legacy.pt"})}};
}

}  // namespace plyline::fuzz
