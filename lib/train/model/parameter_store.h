// A net's parameters with their gradient and optimiser: all that a checkpoint holds of it, and its steps.
//
// Each Slot is one flat array, in which a parameter has the same place. A subclass says where those arrays
// are and runs the formulas of optim/rule.h over them.
#pragma once

#include "core/strided_floats.h"
#include "core/thread_pool.h"
#include "train/model/parameter.h"
#include "train/optim/optimiser.h"

namespace plyline::train {

// Where a learner keeps what the ranks of a data-parallel run must share. It is on the learner's device,
// in any layout that is the same for equal settings. On a GPU, the default stream orders all work on it.
struct SharedMemory {
    struct Part {
        StridedFloats values;
        // Does the work that the part still lacks, so that earlier ones can travel meanwhile.
        std::function<void()> finish = [] {};
    };

    // All that apply() reads of the last gradient(). Finish every part, in order, before writing to any.
    std::vector<Part> gradient;
    std::vector<std::span<float>> statistics;  // State that gradient() changes, such as batch norm's.
    bool may_round = false;                    // The gradient, to bfloat16.
};

// Exchanges two sets of weights before the work, and again however that ends.
void while_exchanged(const std::function<void()>& exchange, const std::function<void()>& work);

using LayoutMaker = std::function<Layout(size_t parameter)>;

class ParameterStore {
public:
    struct Entry : Parameter {
        Layout layout;
        size_t offset = 0;
        Optimiser optimiser;
        Rule rule;  // Of the step that is being taken.

        // The weights that are validated, exported, and saved under the parameter's own name.
        Slot published() const {
            return optimiser.publishes_slow_weights ? Slot::slow_weights : Slot::weights;
        }
    };

    ParameterStore(const ParameterStore&) = delete;
    ParameterStore& operator=(const ParameterStore&) = delete;
    virtual ~ParameterStore() = default;

    const std::vector<Entry>& entries() const { return entries_; }

    // As in Learner. These throw Error unless the tensor exists and has so many values.
    std::vector<TensorInfo> tensors() const;
    void read_tensor(const std::string& name, std::span<float> values);
    void write_tensor(const std::string& name, std::span<const float> values);
    void read_gradient(const std::string& name, std::span<float> values);
    void initialise(uint64_t seed);
    virtual void restart_optimiser();
    virtual SharedMemory shared_memory();
    // `step` counts from 1.
    void apply(uint64_t step, double learning_rate);

    // Returns what `measure` does with the published weights in the place of those that are trained.
    double with_published_weights(const std::function<double()>& measure);

protected:
    // Neighbouring values with one rule.
    struct Piece {
        size_t entry = 0;  // Of the first.
        size_t offset = 0;
        size_t size = 0;
        std::optional<size_t> addend_offset;  // Such pieces must move after all others.
    };
    enum class Access { read, write };
    using Visitor = std::function<void(std::span<float>)>;

    // The trained parameters lie in their order, and the statistics after them.
    ParameterStore(std::span<const Parameter> parameters, const OptimiserSettings& optimiser,
                   const LayoutMaker& layout_of);

    // 0 for a slot that no parameter has.
    size_t size_of(Slot slot) const;
    // Where the weights' array has the mean second moment of all the weights.
    size_t mean_offset() const { return size_ - 1; }
    // Of the trained entries that `is_wanted`, each of at most so many values.
    std::vector<Piece> cut_into_pieces(size_t most, const std::function<bool(size_t)>& is_wanted = {}) const;
    void set_rules(uint64_t step, double learning_rate);
    // Whether any weight's step depends on the whole gradient.
    virtual bool needs_norm() const { return clip_norm_ > 0 || keeps_mean_; }

    // An array's start, on whatever device.
    virtual float* array(Slot slot) = 0;
    // Lends part of an array to the host.
    virtual void lend(Slot slot, size_t offset, size_t size, Access access, const Visitor& visit) = 0;
    // The host's threads that may help, if any.
    virtual ThreadPool* pool() { return nullptr; }
    // Into the tensor's own order.
    virtual void read(const Entry& entry, Slot slot, std::span<float> values);
    // Gives the gradient's norm to accept_norm(), and keeps the effects.
    virtual void measure_gradient(const NormRule& rule) = 0;
    // NormEffects::gradient_scale, for which the host may wait. Nothing if the step is to be skipped.
    virtual std::optional<float> gradient_scale() = 0;
    // Runs take_step() with each entry's rule.
    virtual void update() = 0;

private:
    struct Saved {
        TensorInfo tensor;
        size_t entry = 0;
        Slot slot = Slot::weights;
    };

    // Calls work(begin, end) for parts of 0 to `size`.
    template <typename Work>
    void share_out(size_t size, const Work& work);
    // Calls copy(place in the tensor, stretch of the array).
    template <typename Copy>
    void copy_stretches(const Entry& entry, Slot slot, Access access, const Copy& copy);
    void list_saved_tensors();
    const Saved& find(const std::string& name, size_t size) const;
    void write(const Entry& entry, Slot slot, std::span<const float> values);
    NormRule norm_rule(uint64_t step) const;
    void apply_matrix_rule(const Entry& entry, float scale);

    std::vector<Entry> entries_;  // By parameter, and last the mean second moment.
    std::vector<Saved> saved_;
    double clip_norm_;
    std::optional<Optimiser> keeps_mean_;  // One that needs the mean second moment.
    SlotSet slots_ = set_of(Slot::gradient);
    size_t weight_count_ = 0;
    size_t trained_size_ = 0;
    size_t size_ = 0;
};

}  // namespace plyline::train
