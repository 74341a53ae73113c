// The part of a net family that turns batches into steps. The training loop knows a net only through this.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stream/batch.h"
#include "train/figures.h"
#include "train/model/parameter_store.h"
#include "train/schedule.h"

namespace plyline::train {

struct Step {
    uint64_t optimiser_step = 1;  // From 1 since the optimiser started.
    double learning_rate = 0;
    double progress = 0;  // The share of the run's total that came before this step; 0 if it has no total.
    // A step may take several batches. gradient() then starts the sum at part 0, and adds 1 / parts of each.
    size_t part = 0;
    size_t parts = 1;
    uint64_t steps_done = 0;  // By the run, whatever became of its optimiser.
    // If the loss is finite, apply() follows gradient() with nothing between. So that may begin the update.
    bool is_fused = false;
};

// The experience that a learner keeps, so that a batch of the stream can become zero or more steps.
class Replay {
public:
    virtual ~Replay() = default;

    // Copies what it wants. Throws Error, with nothing kept, if the encoding does not allow the batch.
    virtual void absorb(const stream::Batch& batch) = 0;

    // The next batch to train on, in any layout that the learner knows, and valid until the next call of
    // either method. Nothing if more must be absorbed first.
    virtual std::optional<stream::Batch> draw(RunPosition done) = 0;

    // Whether a limit of the family's own has been reached, which finishes the run as its total does.
    virtual bool is_finished() const { return false; }
};

// The batches that a learner trained on without waiting for their losses.
struct LateReport {
    uint64_t batches = 0;
    double loss_sum = 0;          // Of each batch's loss divided by the parts of its step.
    std::vector<Figure> figures;  // Means over the batches.
};

class Learner {
public:
    virtual ~Learner() = default;

    // For the log: "tuned back end, AVX2, 8 threads".
    virtual std::string description() const = 0;

    // Computes the gradient of the batch's mean loss, and returns that loss. Throws Error, with the
    // weights untouched, if the batch holds something that its encoding does not allow.
    virtual double gradient(const stream::Batch& batch, const Step& step) = 0;

    // Clips the last gradient by norm if so set, and moves the weights by it.
    virtual void apply(const Step& step) = 0;

    // The mean loss by a measure that stays the same through the run. Changes nothing.
    virtual double validate(const stream::Batch& batch) = 0;

    // Of the last gradient() or validate(), and valid until the next.
    virtual std::span<const Figure> figures() const { return {}; }

    // Lets the host run ahead of a GPU. If it returns true, gradient() from then on returns 0 and
    // measures no figures, and the true values wait for collect_report(). Bad batches are refused at once.
    virtual bool defer_reports() { return false; }

    // Waits for the device, and returns what has been deferred since the last call.
    virtual LateReport collect_report() { return {}; }

    // Null if the learner trains on each batch of the stream as it comes.
    virtual Replay* replay() { return nullptr; }

    // Call between gradient() and apply(), which sees what is written there. Nothing if it cannot share.
    virtual std::optional<SharedMemory> gradient_memory() { return std::nullopt; }

    // All the state, in a form that is the same for every back end.
    virtual std::vector<TensorInfo> tensors() const = 0;
    virtual void read_tensor(const std::string& name, std::span<float> values) const = 0;
    virtual void write_tensor(const std::string& name, std::span<const float> values) = 0;

    // The last gradient() of one of the weight tensors.
    virtual void read_gradient(const std::string& name, std::span<float> values) const = 0;

    // A new learner's tensors are unset. Either write them all; or initialise() or write the weights alone,
    // and then restart_optimiser().
    virtual void initialise(uint64_t seed) = 0;
    virtual void restart_optimiser() = 0;
};

// One whose state is all in a store.
class StoredLearner : public Learner {
public:
    void apply(const Step& step) override { store().apply(step.optimiser_step, step.learning_rate); }
    std::optional<SharedMemory> gradient_memory() override { return store().shared_memory(); }
    std::vector<TensorInfo> tensors() const final { return store().tensors(); }
    void initialise(uint64_t seed) final { store().initialise(seed); }
    void restart_optimiser() final { store().restart_optimiser(); }

    void read_tensor(const std::string& name, std::span<float> values) const final {
        store().read_tensor(name, values);
    }
    void write_tensor(const std::string& name, std::span<const float> values) final {
        store().write_tensor(name, values);
    }
    void read_gradient(const std::string& name, std::span<float> values) const final {
        store().read_gradient(name, values);
    }

private:
    // Even reading may make it finish work that it has put off.
    virtual ParameterStore& store() const = 0;
};

struct LearnerRequest {
    std::string net;  // As NetCatalogue::resolve() spells it.
    OptimiserSettings optimiser;
    size_t threads = 1;
    std::string device = "cpu";  // A family is given "cpu" or "cuda:N", and only one that exists.
    uint64_t seed = 0;
    size_t batch_size = 0;  // 0 if only the stream knows it.
};

}  // namespace plyline::train
