#include "train/model/parameter_store.h"

#include <algorithm>

#include "core/collect.h"
#include "core/error.h"
#include "core/page_buffer.h"

namespace plyline::train {
namespace {

// In a checkpoint, by slot: "optimizer.first_moment.NAME".
constexpr std::array<std::string_view, kStateSlots> kSlotNames = {"fast", "first_moment", "second_moment",
                                                                  "slow", "other_moment"};

// Of each of a parameter's dense matrices. 1 by 1 if it has none.
std::pair<size_t, size_t> rows_and_columns(const Parameter& parameter) {
    const std::vector<size_t>& shape = parameter.tensor.shape;
    if (parameter.group == Group::matrices) {
        return {shape[1], parameter.tensor.size() / shape[0] / shape[1]};
    }
    return parameter.group == Group::matrix ? std::pair(shape[0], parameter.tensor.size() / shape[0])
                                            : std::pair<size_t, size_t>(1, 1);
}

}  // namespace

void while_exchanged(const std::function<void()>& exchange, const std::function<void()>& work) {
    exchange();
    try {
        work();
    } catch (...) {
        exchange();
        throw;
    }
    exchange();
}

ParameterStore::ParameterStore(std::span<const Parameter> parameters, const OptimiserSettings& optimiser,
                               const LayoutMaker& layout_of)
    : clip_norm_(optimiser.clip_norm) {
    for (const Parameter& parameter : parameters) {
        entries_.push_back({parameter, layout_of(entries_.size())});
        if (Entry& entry = entries_.back(); parameter.group != Group::statistic) {
            const auto [rows, columns] = rows_and_columns(parameter);
            entry.optimiser =
                optimiser.for_tensor(parameter.tensor.name, rows > 1 && columns > 1, parameter.weight_decay);
            entry.offset = std::exchange(trained_size_, trained_size_ + entry.layout.size);
            weight_count_ += parameter.tensor.size();
            slots_ |= entry.optimiser.slots();
            keeps_mean_ = entry.optimiser.has_relative_decay ? entry.optimiser : keeps_mean_;
        }
    }
    const TensorInfo mean = {std::string(kOptimiserPrefix) + "mean_second_moment", {1}};
    entries_.push_back({{mean, Group::statistic}, plain_layout(mean, 1)});
    size_ = trained_size_;
    for (Entry& entry : entries_) {
        if (entry.group == Group::statistic) {
            entry.offset = std::exchange(size_, size_ + entry.layout.size);
        }
    }
    list_saved_tensors();
}

void ParameterStore::list_saved_tensors() {
    for (size_t index = 0; index < entries_.size() - (keeps_mean_ ? 0 : 1); ++index) {
        saved_.push_back({entries_[index].tensor, index, entries_[index].published()});
    }
    for (size_t slot = 0; slot < kStateSlots; ++slot) {
        for (size_t index = 0; index < entries_.size(); ++index) {
            const Entry& entry = entries_[index];
            if (slot != entry.published() && (entry.optimiser.slots() & set_of(slot)) != 0) {
                const std::string name =
                    fmt::format("{}{}.{}", kOptimiserPrefix, kSlotNames[slot], entry.tensor.name);
                saved_.push_back({{name, entry.tensor.shape}, index, static_cast<Slot>(slot)});
            }
        }
    }
}

size_t ParameterStore::size_of(Slot slot) const {
    const size_t size = slot == Slot::weights ? size_ : trained_size_;
    return (slots_ & set_of(slot)) != 0 ? size : 0;
}

std::vector<ParameterStore::Piece> ParameterStore::cut_into_pieces(
    size_t most, const std::function<bool(size_t)>& is_wanted) const {
    std::vector<Piece> pieces;
    for (size_t index = 0; index < entries_.size(); ++index) {
        const Entry& entry = entries_[index];
        const Entry& period = entries_[entry.addend.value_or(index)];
        const bool is_trained = entry.group != Group::statistic && (!is_wanted || is_wanted(index));
        for (size_t done = 0; is_trained && done < entry.layout.size;) {
            const size_t within = done % period.layout.size;
            const Piece next = {index, entry.offset + done, std::min(most, period.layout.size - within),
                                entry.addend ? std::optional(period.offset + within) : std::nullopt};
            done += next.size;
            Piece* last = pieces.empty() ? nullptr : &pieces.back();
            if (last && !last->addend_offset && !entry.addend && last->offset + last->size == next.offset &&
                last->size + next.size <= most && entries_[last->entry].optimiser == entry.optimiser &&
                entries_[last->entry].limit == entry.limit) {
                last->size += next.size;
            } else {
                pieces.push_back(next);
            }
        }
    }
    std::ranges::stable_partition(pieces, [](const Piece& piece) { return !piece.addend_offset; });
    return pieces;
}

std::vector<TensorInfo> ParameterStore::tensors() const {
    return map_to_vector(saved_, &Saved::tensor);
}

const ParameterStore::Saved& ParameterStore::find(const std::string& name, size_t size) const {
    const auto found =
        std::ranges::find_if(saved_, [&](const Saved& saved) { return saved.tensor.name == name; });
    if (found == saved_.end()) {
        throw Error("the net has no tensor {}", name);
    }
    if (found->tensor.size() != size) {
        throw Error("the tensor {} has {} values, not {}", name, found->tensor.size(), size);
    }
    return *found;
}

// A large net's start, and its wait for a save, are mostly the first touch of pages, which threads can share.
template <typename Work>
void ParameterStore::share_out(size_t size, const Work& work) {
    constexpr size_t kLeastShare = size_t{1} << 22;
    const size_t shares = std::clamp<size_t>(size / kLeastShare, 1, pool() ? pool()->size() : 1);
    const auto take_share = [&](size_t share, size_t /*thread*/) {
        work(size * share / shares, size * (share + 1) / shares);
    };
    shares > 1 ? pool()->run(shares, take_share) : take_share(0, 0);
}

template <typename Copy>
void ParameterStore::copy_stretches(const Entry& entry, Slot slot, Access access, const Copy& copy) {
    lend(slot, entry.offset, entry.layout.size, access, [&](std::span<float> laid) {
        share_out(entry.tensor.size(), [&](size_t begin, size_t end) {
            entry.layout.for_each_stretch([&](size_t plain, size_t start, size_t length) {
                if (plain >= begin && plain < end) {
                    copy(plain, laid.subspan(start, length));
                }
            });
        });
    });
}

void ParameterStore::read(const Entry& entry, Slot slot, std::span<float> values) {
    copy_stretches(entry, slot, Access::read,
                   [&](size_t plain, std::span<float> laid) { std::ranges::copy(laid, &values[plain]); });
}

void ParameterStore::write(const Entry& entry, Slot slot, std::span<const float> values) {
    copy_stretches(entry, slot, Access::write, [&](size_t plain, std::span<float> laid) {
        std::copy_n(&values[plain], laid.size(), laid.begin());
    });
}

void ParameterStore::read_tensor(const std::string& name, std::span<float> values) {
    const Saved& saved = find(name, values.size());
    read(entries_[saved.entry], saved.slot, values);
}

void ParameterStore::write_tensor(const std::string& name, std::span<const float> values) {
    const Saved& saved = find(name, values.size());
    write(entries_[saved.entry], saved.slot, values);
}

void ParameterStore::read_gradient(const std::string& name, std::span<float> values) {
    const Entry& entry = entries_[find(name, values.size()).entry];
    if (entry.group == Group::statistic) {
        throw Error("the tensor {} is not trained", name);
    }
    read(entry, Slot::gradient, values);
}

void ParameterStore::initialise(uint64_t seed) {
    for (const Entry& entry : entries_) {
        if (entry.initialise) {
            PageBuffer<float> values(entry.tensor.size());
            entry.initialise(seed, values.span());
            write(entry, entry.published(), values.span());
        }
    }
}

// Moments become 0, and the fast and the slow weights equal.
void ParameterStore::restart_optimiser() {
    for (const Saved& saved : saved_) {
        const Entry& entry = entries_[saved.entry];
        if (!saved.tensor.is_optimiser_state()) {
            continue;
        }
        const bool are_weights = saved.slot == Slot::weights || saved.slot == Slot::slow_weights;
        lend(saved.slot, entry.offset, entry.layout.size, Access::write, [&](std::span<float> values) {
            if (are_weights && entry.group != Group::statistic) {
                lend(entry.published(), entry.offset, values.size(), Access::read,
                     [&](std::span<float> published) {
                         share_out(values.size(), [&](size_t begin, size_t end) {
                             std::copy_n(published.data() + begin, end - begin, values.data() + begin);
                         });
                     });
            } else {
                share_out(values.size(), [&](size_t begin, size_t end) {
                    std::fill_n(values.data() + begin, end - begin, 0.0F);
                });
            }
        });
    }
}

SharedMemory ParameterStore::shared_memory() {
    // While one part travels, the next is made ready.
    constexpr size_t kPartFloats = size_t{1} << 23;
    SharedMemory memory;
    for (size_t start = 0; start < trained_size_; start += kPartFloats) {
        memory.gradient.push_back(
            {{array(Slot::gradient) + start, std::min(kPartFloats, trained_size_ - start)}});
    }
    if (mean_offset() > trained_size_) {
        memory.statistics = {{array(Slot::weights) + trained_size_, mean_offset() - trained_size_}};
    }
    return memory;
}

double ParameterStore::with_published_weights(const std::function<double()>& measure) {
    const auto exchange = [&] {
        for (const Entry& entry : entries_) {
            if (entry.published() != Slot::weights) {
                lend(Slot::weights, entry.offset, entry.layout.size, Access::write,
                     [&](std::span<float> trained) {
                         lend(entry.published(), entry.offset, trained.size(), Access::write,
                              [&](std::span<float> published) {
                                  std::ranges::swap_ranges(trained, published);
                              });
                     });
            }
        }
    };
    double measured = 0;
    while_exchanged(exchange, [&] { measured = measure(); });
    return measured;
}

void ParameterStore::set_rules(uint64_t step, double learning_rate) {
    for (Entry& entry : entries_) {
        if (entry.group != Group::statistic) {
            entry.rule = entry.optimiser.rule(step, learning_rate);
            entry.rule.limit = entry.limit;
        }
    }
}

NormRule ParameterStore::norm_rule(uint64_t step) const {
    const Optimiser optimiser = keeps_mean_.value_or(Optimiser());
    return {.clip_norm = clip_norm_ > 0 ? static_cast<float>(clip_norm_) : NormRule().clip_norm,
            .beta2 = static_cast<float>(optimiser.beta2),
            .gain = static_cast<float>((1 - optimiser.beta2) / static_cast<double>(weight_count_)),
            .root_correction =
                static_cast<float>(std::sqrt(1 - std::pow(optimiser.beta2, static_cast<double>(step)))),
            .epsilon = static_cast<float>(optimiser.epsilon)};
}

void ParameterStore::apply_matrix_rule(const Entry& entry, float scale) {
    std::vector<float> gradient(entry.tensor.size());
    std::vector<float> first_moment(gradient.size());
    read(entry, Slot::gradient, gradient);
    read(entry, Slot::first_moment, first_moment);
    std::ranges::transform(gradient, gradient.begin(), [scale](float value) { return scale * value; });
    const auto [rows, columns] = rows_and_columns(entry);
    for (size_t start = 0; start < gradient.size(); start += rows * columns) {
        entry.optimiser.matrix_rule(entry.rule,
                                    {rows, columns, std::span(gradient).subspan(start, rows * columns),
                                     std::span(first_moment).subspan(start, rows * columns)});
    }
    write(entry, Slot::gradient, gradient);
    write(entry, Slot::first_moment, first_moment);
}

void ParameterStore::apply(uint64_t step, double learning_rate) {
    set_rules(step, learning_rate);
    if (needs_norm()) {
        measure_gradient(norm_rule(step));
    }
    for (const Entry& entry : entries_) {
        if (const auto scale = entry.optimiser.matrix_rule ? gradient_scale() : std::nullopt) {
            apply_matrix_rule(entry, *scale);
        }
    }
    update();
}

}  // namespace plyline::train
