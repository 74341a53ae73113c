#include "train/loop/validation_samples.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/checksum.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"

namespace plyline::train {
namespace {

// One tensor of a payload that is laid out for `samples`, without its padding.
template <typename Byte>
std::span<Byte> tensor_in(std::span<Byte> payload, const stream::Encoding& encoding, size_t samples,
                          const stream::TensorSpec& tensor) {
    return payload.subspan(stream::tensor_offset(encoding, samples, tensor.name),
                           stream::tensor_bytes(tensor, samples));
}

std::vector<uint64_t> sample_checksums(const stream::Batch& batch, const stream::Encoding& encoding) {
    std::vector<uint64_t> sums(batch.samples);
    for (const stream::TensorSpec& tensor : encoding.tensors) {
        const std::span<const std::byte> rows = tensor_in(batch.payload, encoding, batch.samples, tensor);
        const size_t bytes = stream::tensor_bytes(tensor, 1);
        for (size_t sample = 0; sample < batch.samples; ++sample) {
            sums[sample] = checksum(rows.subspan(sample * bytes, bytes), sums[sample]);
        }
    }
    return sums;
}

std::vector<std::byte> payload_of(std::span<const size_t> samples, const stream::Batch& batch,
                                  const stream::Encoding& encoding) {
    std::vector<std::byte> payload(payload_bytes(encoding, samples.size()));
    for (const stream::TensorSpec& tensor : encoding.tensors) {
        const std::span<const std::byte> rows = tensor_in(batch.payload, encoding, batch.samples, tensor);
        const size_t bytes = stream::tensor_bytes(tensor, 1);
        auto next = tensor_in(std::span(payload), encoding, samples.size(), tensor).begin();
        for (const size_t sample : samples) {
            next = std::ranges::copy(rows.subspan(sample * bytes, bytes), next).out;
        }
    }
    return payload;
}

// Remembers the first `most` different checksums, in under half the memory that a std::unordered_set takes.
class SeenChecksums {
public:
    explicit SeenChecksums(size_t most) : most_(most) {}

    bool is_new(uint64_t sum) {
        sum = std::max<uint64_t>(sum, 1);
        uint64_t& slot = slot_of(sum);
        if (slot == sum) {
            return false;
        }
        if (size_ < most_) {
            slot = sum;
            if (3 * ++size_ > 2 * slots_.size()) {
                grow();
            }
        }
        return true;
    }

private:
    uint64_t& slot_of(uint64_t sum) {
        const size_t mask = slots_.size() - 1;
        size_t place = sum & mask;
        while (slots_[place] != 0 && slots_[place] != sum) {
            place = (place + 1) & mask;
        }
        return slots_[place];
    }

    void grow() {
        const std::vector<uint64_t> old = std::exchange(slots_, std::vector<uint64_t>(2 * slots_.size()));
        for (const uint64_t sum : old) {
            if (sum != 0) {
                slot_of(sum) = sum;
            }
        }
    }

    size_t most_;
    size_t size_ = 0;
    std::vector<uint64_t> slots_ = std::vector<uint64_t>(16);  // A power of two of them; 0 is an empty one.
};

// Tensor by tensor, so that it does not matter how the samples are cut into batches.
uint64_t checksum_of_held(const stream::ValidationSet& set, const stream::Encoding& encoding,
                          std::string_view measure) {
    RunningChecksum sum;
    sum.add(std::as_bytes(std::span(measure)));
    for (const stream::TensorSpec& tensor : encoding.tensors) {
        for (const stream::ValidationSet::Part& part : set.batches) {
            sum.add(tensor_in(std::span(part.payload), encoding, part.samples, tensor));
        }
    }
    return sum.value();
}

}  // namespace

ValidationSamples::ValidationSamples(stream::ValidationSource source, size_t most, stream::Encoding encoding,
                                     std::string name, std::string_view measure,
                                     const ValidationLimits& limits)
    : source_(std::move(source)), encoding_(std::move(encoding)), name_(std::move(name)) {
    const size_t sample_bytes =
        sum_of(encoding_.tensors, [](const stream::TensorSpec& tensor) { return tensor_bytes(tensor, 1); });
    const size_t most_held = limits.held_bytes / std::max<size_t>(sample_bytes, 1);
    stream::ValidationSet held;
    const stream::BatchVisitor hold = [&](const stream::Batch& batch) {
        held.add(batch);
        return true;
    };
    const stream::BatchVisitor add_to_checksum = [&](const stream::Batch& batch) {
        checksum_ = checksum(batch.payload, checksum_);
        return true;
    };
    const bool holds_at_once = most <= most_held || !source_.is_repeatable;
    choose(most, limits, holds_at_once ? hold : add_to_checksum);
    if (size_ == 0) {
        throw Error("{}: there is nothing to validate on", name_);
    }
    if (!holds_at_once && size_ <= most_held) {
        read(hold);
    }
    identity_ = fmt::format("{:016x}", held.batches.empty() ? checksum(measure, checksum_)
                                                            : checksum_of_held(held, encoding_, measure));
    if (!held.batches.empty()) {
        source_ = stream::source_of(std::move(held));
        is_kept_ = std::vector<bool>();
    }
}

// A stream comes round again once it has sent all its data.
void ValidationSamples::choose(size_t most, const ValidationLimits& limits,
                               const stream::BatchVisitor& visit) {
    SeenChecksums seen(limits.compared_samples);
    source_.read([&](const stream::Batch& batch) {
        const size_t first = is_kept_.size();
        for (const uint64_t sum : sample_checksums(batch, encoding_)) {
            if (is_kept_.size() < most) {
                is_kept_.push_back(seen.is_new(sum));
                size_ += is_kept_.back() ? 1 : 0;
            }
        }
        if (!source_.is_repeatable && size_ > limits.compared_samples) {
            throw Error(
                "{}: a pipe's samples are held in memory, so it can give at most {}; lower "
                "--validation-size, "
                "or name a data file or a saved stream",
                name_, format_count(limits.compared_samples));
        }
        return visit_kept(batch, first, visit) && is_kept_.size() < most;
    });
}

// `first` numbers the batch's first sample among all of the source's.
bool ValidationSamples::visit_kept(const stream::Batch& batch, size_t first,
                                   const stream::BatchVisitor& visit) const {
    std::vector<size_t> kept;
    for (size_t sample = 0; sample < batch.samples && first + sample < is_kept_.size(); ++sample) {
        if (is_kept_[first + sample]) {
            kept.push_back(sample);
        }
    }
    if (kept.empty()) {
        return true;
    }
    if (kept.size() == batch.samples) {
        return visit({.samples = batch.samples, .payload = batch.payload});
    }
    return visit({.samples = kept.size(), .payload = payload_of(kept, batch, encoding_)});
}

void ValidationSamples::read(const stream::BatchVisitor& visit) const {
    if (is_held()) {
        source_.read(visit);
        return;
    }
    uint64_t sum = 0;
    size_t first = 0;
    bool wants_more = true;
    source_.read([&](const stream::Batch& batch) {
        wants_more = visit_kept(batch, first, [&](const stream::Batch& kept) {
            sum = checksum(kept.payload, sum);
            return visit(kept);
        });
        first += batch.samples;
        return wants_more && first < is_kept_.size();
    });
    if (wants_more && sum != checksum_) {
        throw Error("{}: it was changed while the run was validating on it", name_);
    }
}

size_t ValidationSamples::count_shared(const stream::Batch& batch) const {
    const std::vector<uint64_t> listed = sample_checksums(batch, encoding_);
    std::unordered_set<uint64_t> sums(listed.begin(), listed.end());
    size_t shared = 0;
    size_t compared = 0;
    read([&](const stream::Batch& own) {
        for (const uint64_t sum : sample_checksums(own, encoding_)) {
            shared += sums.erase(sum);
        }
        compared += own.samples;
        return compared < stream::kMostDistinctSamples;
    });
    return shared;
}

}  // namespace plyline::train
