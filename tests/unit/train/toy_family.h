// A net family of one weight that learns the mean of its samples, and a stream to feed it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/test_files.h"
#include "train/loop/trainer.h"

namespace plyline::train {

// Thrown by a test to leave a run as SIGKILL would.
struct Killed {};

struct ToyStream {
    uint64_t fingerprint = 1;
    size_t batch_size = 4;
    std::optional<uint64_t> batches;           // Then it ends,
    bool breaks = false;                       // or breaks.
    std::optional<uint64_t> poisoned_batch;    // Its samples are not numbers.
    std::function<void(uint64_t)> on_request;  // Given the count of batches so far.
};

// A run in a scratch folder. Its samples lie around 1.
class ToyRun {
public:
    // `flags` are added to "--run FOLDER", and to "--net toy" unless `names_net` is false.
    Summary train(const std::string& flags, const ToyStream& stream = {}, bool names_net = true);

    std::string path(std::string_view name = "") const { return folder_.path("run/" + std::string(name)); }

    // Of the last train().
    std::string messages() const { return file_contents(folder_.path("log")); }

    // Every tensor of the newest checkpoint.
    std::vector<float> state() const;

    // One field of each line of metrics.jsonl that has it.
    std::vector<double> metrics(const std::string& field) const;

    float validation_sample = 1;

    bool defers = false;                    // The learner reports late, as on a GPU,
    std::vector<uint64_t> collected_after;  // and these are the steps after which it was asked to.

private:
    ScratchFolder folder_;
};

}  // namespace plyline::train
