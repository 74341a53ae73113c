#include "nnue/gpu/device_net.h"

#include <algorithm>
#include <utility>

namespace plyline::nnue::on_gpu {
namespace {

// 16 bits must hold weights and sums well past the activation's ceiling, which is at most 1.
bool fits_integer_table(float scale) {
    return scale > 0 && 4 * scale <= INT16_MAX;
}

constexpr train::NormEffects<float> kNoEffects = {1, 1};

}  // namespace

DeviceNet::DeviceNet(const LearnerSettings& settings, gpu::Device& device, const Launcher& launch)
    : ParameterStore(
          settings.stored_parameters(), settings.optimiser,
          [&](size_t index) { return padded_layout(settings.shape, Parameters(settings.shape)[index]); }),
      settings_(settings),
      parameters_(settings.shape),
      device_(device),
      launch_(launch),
      layout_(settings.shape),
      is_row_set_(gpu::Buffer<uint8_t>::zeros(device, layout_.zero_row())),
      published_(device, size_of(Slot::gradient) - layout_.table_size()),
      partial_sums_(device, SumSquares::kWarps),
      effects_(gpu::Buffer<train::NormEffects<float>>::of(device, {&kNoEffects, 1})) {
    for (size_t slot = 0; slot < arrays_.size(); ++slot) {
        arrays_[slot] = gpu::Buffer<float>::zeros(device, size_of(static_cast<Slot>(slot)));
    }
    const size_t cells = layout_.table_size() + layout_.stride;
    if (fits_integer_table(settings.weight_scale(Role::transformer_weight))) {
        integer_table_ = gpu::Buffer<int16_t>::zeros(device, cells);
        if (settings.has_byte_relations()) {
            const std::vector<uint8_t> zeros(cells - size_t{layout_.first_relation} * layout_.stride,
                                             kByteOffset);
            byte_table_ = gpu::Buffer<uint8_t>::of(device, zeros);
        }
    } else {
        float_table_ = gpu::Buffer<float>::zeros(device, cells);
    }
    for (size_t parameter = 0; parameter < parameters_.size(); ++parameter) {
        addend_maps_.push_back(parameters_.addend_of(parameters_[parameter]) ? map_addends(parameter)
                                                                             : AddendMap());
    }
}

DeviceNet::AddendMap DeviceNet::map_addends(size_t parameter) const {
    const size_t addend = *parameters_.addend_of(parameters_[parameter]);
    std::vector<AddendLines> lines(parameters_[parameter].tensor.shape.front(), {kNoFactor, kNoFactor});
    const size_t line_size = entries()[parameter].layout.size / lines.size();
    std::vector<std::vector<uint32_t>> groups(entries()[addend].layout.size / line_size);
    for (uint32_t line = 0; line < lines.size(); ++line) {
        size_t count = 0;
        for_each_added_line(settings_.shape, parameters_[parameter].role, line, [&](size_t added) {
            lines[line][count++] = static_cast<uint16_t>(added);
            groups[added].push_back(line);
        });
    }
    std::vector<uint32_t> starts = {0};
    std::vector<uint32_t> members;
    for (const std::vector<uint32_t>& group : groups) {
        members.insert(members.end(), group.begin(), group.end());
        starts.push_back(static_cast<uint32_t>(members.size()));
    }
    return {addend, static_cast<uint32_t>(line_size), gpu::Buffer<AddendLines>::of(device_, lines),
            gpu::Buffer<uint32_t>::of(device_, starts), gpu::Buffer<uint32_t>::of(device_, members)};
}

bool DeviceNet::is_addend(size_t parameter) const {
    return std::ranges::count(kAddends, parameters_[parameter].role, &std::pair<Role, Role>::second) > 0;
}

const float* DeviceNet::published(Role role, size_t layer) const {
    const std::optional<size_t> index = parameters_.index_of(role, layer);
    return index ? published_.data() + (entries()[*index].offset - layout_.table_size()) : nullptr;
}

float* DeviceNet::gradient(Role role, size_t layer) const {
    const std::optional<size_t> index = parameters_.index_of(role, layer);
    return index ? find(*index, Slot::gradient) : nullptr;
}

Gradient DeviceNet::gradient_of(size_t parameter) const {
    const size_t offset = entries()[parameter].offset;
    const float* values = find(parameter, Slot::gradient);
    if (offset < layout_.table_size()) {
        return {values, is_row_set_.data() + offset / layout_.stride, layout_.stride};
    }
    return {values, nullptr, std::max(addend_maps_[parameter].line_size, kLaneColumns)};
}

void DeviceNet::clear_gradient() const {
    is_row_set_.clear();
    device_.zero(arrays_[Slot::gradient].data() + layout_.table_size(),
                 (size_of(Slot::gradient) - layout_.table_size()) * sizeof(float));
}

train::SharedMemory DeviceNet::shared_memory() {
    launch_(CompleteGradient{table_gradient()});
    train::SharedMemory memory = {.may_round = settings_.rounds_exchange()};
    float* gradient = array(Slot::gradient);
    for (uint32_t column = 0; column < layout_.stride; column += kTileColumns) {
        memory.gradient.push_back({{gradient + column, std::min(kTileColumns, layout_.stride - column),
                                    layout_.zero_row(), layout_.stride},
                                   [this, column] { finish_rows(column / kTileColumns + 1); }});
    }
    memory.gradient.push_back(
        {{gradient + layout_.table_size(), size_of(Slot::gradient) - layout_.table_size()},
         [this] { finish_gradient(); }});
    return memory;
}

// A tensor without padding lies in its own order.
void DeviceNet::read(const Entry& entry, Slot slot, std::span<float> values) {
    if (entry.layout.size == values.size() && slot != Slot::gradient) {
        device_.read<float>(array(slot) + entry.offset, values);
    } else {
        ParameterStore::read(entry, slot, values);
    }
}

void DeviceNet::lend(Slot slot, size_t offset, size_t size, Access access, const Visitor& visit) {
    finish_gradient();
    if (slot == Slot::gradient && offset < layout_.table_size()) {
        launch_(CompleteGradient{table_gradient()});
    }
    std::vector<float> host(size);
    device_.read<float>(array(slot) + offset, host);
    visit(host);
    if (access == Access::write) {
        device_.write<float>(array(slot) + offset, host);
        is_published_for_training_.reset();
    }
}

std::optional<float> DeviceNet::gradient_scale() {
    train::NormEffects<float> effects = {};
    device_.read<train::NormEffects<float>>(effects_.data(), {&effects, 1});
    return effects.gradient_scale;
}

template <typename Visit>
void DeviceNet::with_publisher(size_t parameter, bool is_training, const Visit& visit) const {
    const Entry& entry = entries()[parameter];
    const Parameter& described = parameters_[parameter];
    const AddendMap& map = addend_maps_[parameter];
    const auto weights_of = [&](size_t index) {
        return find(index, is_training ? Slot::weights : entries()[index].published());
    };
    const auto visit_with = [&]<typename Cell>(Cell* published) {
        visit(Publish<Cell>{
            .weights = weights_of(parameter),
            .size = entry.layout.size,
            .addends = map.line_size > 0 ? weights_of(map.addend) : nullptr,
            .addend_lines = map.lines.data(),
            .line_size = map.line_size,
            .rounding = QuantisationScale(settings_.weight_scale(described.role, described.layer)),
            .is_in_units = !is_dense(described.role),
            .published = published});
    };
    if (entry.offset >= layout_.table_size()) {
        visit_with(is_addend(parameter) ? nullptr
                                        : published_.data() + (entry.offset - layout_.table_size()));
    } else if (described.role == Role::relation_weight && byte_table_.size() > 0) {
        visit_with(byte_table_.data());
    } else if (has_integer_table()) {
        visit_with(integer_table_.data() + entry.offset);
    } else {
        visit_with(float_table_.data() + entry.offset);
    }
}

void DeviceNet::publish(bool is_training) {
    is_training = is_training || std::ranges::count(entries(), Slot::slow_weights, &Entry::published) == 0;
    for (size_t parameter = 0; is_published_for_training_ != is_training && parameter < parameters_.size();
         ++parameter) {
        if (!is_addend(parameter)) {
            with_publisher(parameter, is_training, launch_);
        }
    }
    is_published_for_training_ = is_training;
}

void DeviceNet::put_off(const RowGradients& kernel) {
    put_off_ = kernel;
    needs_folding_ = true;
}

void DeviceNet::finish_rows(uint32_t end_tile) {
    if (!put_off_ || put_off_->first_tile >= std::min(end_tile, put_off_->end_tile)) {
        return;
    }
    RowGradients some = *put_off_;
    put_off_->first_tile = some.end_tile = std::min(end_tile, some.end_tile);
    launch_(some);
}

void DeviceNet::finish_gradient() {
    finish_rows();
    if (!std::exchange(needs_folding_, false)) {
        return;
    }
    for (size_t parameter = 0; parameter < parameters_.size(); ++parameter) {
        if (const AddendMap& map = addend_maps_[parameter]; map.line_size > 0) {
            launch_(FoldGradient{.gradient = gradient_of(parameter),
                                 .folded = find(map.addend, Slot::gradient),
                                 .folded_size = entries()[map.addend].layout.size,
                                 .starts = map.starts.data(),
                                 .members = map.members.data()});
        }
    }
}

void DeviceNet::measure_gradient(const train::NormRule& rule) {
    finish_gradient();
    const SumSquares squares = {table_gradient(), size_of(Slot::gradient), partial_sums_.data()};
    launch_(squares);
    launch_(AcceptNorm{partial_sums_.data(), squares.warps(), rule, array(Slot::weights) + mean_offset(),
                       effects_.data()});
}

void DeviceNet::update() {
    finish_gradient();
    // Backwards, since an addend follows the parameter that it is added to.
    for (size_t parameter = parameters_.size(); parameter-- > 0;) {
        with_publisher(parameter, true, [&]<typename Cell>(const Publish<Cell>& publisher) {
            Update<Cell> kernel = {.publish = publisher,
                                   .rule = entries()[parameter].rule,
                                   .effects = effects_.data(),
                                   .gradient = gradient_of(parameter),
                                   .limits_sum = entries()[parameter].addend.has_value()};
            for (size_t slot = 0; slot < train::kStateSlots; ++slot) {
                kernel.arrays[slot] = find(parameter, slot);
            }
            launch_(kernel);
        });
    }
    is_published_for_training_ = true;
}

}  // namespace plyline::nnue::on_gpu
