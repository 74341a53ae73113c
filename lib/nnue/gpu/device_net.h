// An NNUE's parameters on a GPU: their states, the rounded copy that the forward pass reads, and their step.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "gpu/device.h"
#include "nnue/gpu/kernel.h"
#include "nnue/gpu/layout.h"
#include "nnue/learner/learner_settings.h"

namespace plyline::nnue::on_gpu {

using train::Slot;

class DeviceNet final : public train::ParameterStore {
public:
    // All the arguments must outlive it.
    DeviceNet(const LearnerSettings& settings, gpu::Device& device, const Launcher& launch);

    const Layout& layout() const { return layout_; }

    // Makes tables() and published() stand for the weights that are trained, or the published ones, unless
    // they do.
    void publish(bool is_training);
    bool has_integer_table() const { return integer_table_.size() > 0; }
    template <typename Cell>
    RowTables<Cell> tables() const {
        return {std::get<Cell*>(std::tuple(integer_table_.data(), float_table_.data())), byte_table_.data(),
                layout_.first_relation, layout_.bias_row, layout_.stride};
    }

    // Null if the shape has no such parameter. Not for those of the table.
    const float* published(Role role, size_t layer = 0) const;
    float* gradient(Role role, size_t layer = 0) const;

    TableGradient table_gradient() const {
        return {arrays_[Slot::gradient].data(), is_row_set_.data(), layout_.zero_row(), layout_.stride};
    }

    void clear_gradient() const;
    // The backward pass's last kernel waits until the gradient is needed, since ranks take it a tile at a
    // time.
    void put_off(const RowGradients& kernel);
    // Call before anything that it reads is changed.
    void finish_rows(uint32_t end_tile = UINT32_MAX);

    train::SharedMemory shared_memory() override;

protected:
    float* array(Slot slot) override { return arrays_[slot].data(); }
    // These three make the host wait.
    void read(const Entry& entry, Slot slot, std::span<float> values) override;
    void lend(Slot slot, size_t offset, size_t size, Access access, const Visitor& visit) override;
    std::optional<float> gradient_scale() override;
    void measure_gradient(const train::NormRule& rule) override;
    void update() override;

private:
    // How a parameter's lines take their addends, and the same the other way round.
    struct AddendMap {
        size_t addend = 0;
        uint32_t line_size = 0;  // 0 for a parameter without an addend.
        gpu::Buffer<AddendLines> lines;
        gpu::Buffer<uint32_t> starts;
        gpu::Buffer<uint32_t> members;
    };

    AddendMap map_addends(size_t parameter) const;
    // Null for an array that no optimiser keeps.
    float* find(size_t parameter, size_t slot) const {
        return arrays_[slot].size() > 0 ? arrays_[slot].data() + entries()[parameter].offset : nullptr;
    }
    // Also gives factors and shared parts their gradient.
    void finish_gradient();
    Gradient gradient_of(size_t parameter) const;
    bool is_addend(size_t parameter) const;
    // Calls visit() with the parameter's Publish, of the type that it needs.
    template <typename Visit>
    void with_publisher(size_t parameter, bool is_training, const Visit& visit) const;

    const LearnerSettings& settings_;
    Parameters parameters_;
    gpu::Device& device_;
    const Launcher& launch_;
    Layout layout_;
    std::array<gpu::Buffer<float>, train::kStateSlots + 1> arrays_;
    std::vector<AddendMap> addend_maps_;  // By parameter.
    gpu::Buffer<int16_t> integer_table_;  // One of these two is empty.
    gpu::Buffer<float> float_table_;
    gpu::Buffer<uint8_t> byte_table_;  // Empty unless the relation rows fit bytes.
    gpu::Buffer<uint8_t> is_row_set_;  // Of the gradient.
    gpu::Buffer<float> published_;     // All that follows the table.
    gpu::Buffer<float> partial_sums_;
    gpu::Buffer<train::NormEffects<float>> effects_;
    std::optional<RowGradients> put_off_;
    bool needs_folding_ = false;
    std::optional<bool> is_published_for_training_;
};

}  // namespace plyline::nnue::on_gpu
