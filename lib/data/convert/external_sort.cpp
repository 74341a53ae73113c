#include "data/convert/external_sort.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"

namespace plyline::data {
namespace {

void append_keyed(Spool& spool, const KeyedRecord& record) {
    spool.append(std::as_bytes(std::span(&record.key, 1)), record.bytes);
}

}  // namespace

RunMerger::RunMerger(Spool& spool, std::span<const Spool::Stretch> runs, size_t memory)
    : heads_(runs.size()) {
    constexpr size_t kAmpleBuffer = size_t{1} << 20;
    for (size_t run = 0; run < runs.size(); ++run) {
        readers_.push_back(spool.read(runs[run], std::min(memory / runs.size(), kAmpleBuffer)));
    }
    for (size_t run = 0; run < runs.size(); ++run) {
        advance(run);
    }
}

void RunMerger::advance(size_t run) {
    if (const auto record = readers_[run].next()) {
        heads_[run] = record->subspan(sizeof(uint64_t));
        waiting_.emplace(load_little<uint64_t>(record->data()), run);
    }
}

std::optional<KeyedRecord> RunMerger::next() {
    if (last_run_) {
        advance(*last_run_);
    }
    if (waiting_.empty()) {
        return std::nullopt;
    }
    const auto [key, run] = waiting_.top();
    waiting_.pop();
    last_run_ = run;
    return KeyedRecord{key, heads_[run]};
}

void ExternalSort::add(uint64_t key, std::span<const std::byte> bytes) {
    const auto has_room = [&] {
        return divide_up(bytes_used_ + bytes.size(), sizeof(Slot)) + slot_count_ < arena_.size();
    };
    if (!has_room()) {
        spill();
    }
    if (!has_room() || bytes.size() >> kLengthBits != 0) {
        throw Error("a record of {} is too long to sort within {}", format_bytes(bytes.size()),
                    format_bytes(memory_));
    }
    std::ranges::copy(bytes, std::as_writable_bytes(arena_.span()).subspan(bytes_used_).begin());
    ++slot_count_;
    slots().front() = {key, bytes_used_ << kLengthBits | bytes.size()};
    bytes_used_ += bytes.size();
}

// Nearly every record comes from main memory, so later ones are asked for early.
KeyedRecord ExternalSort::take_from_memory() {
    constexpr size_t kLookAhead = 16;
    const std::span<const std::byte> bytes = std::as_bytes(arena_.span());
    __builtin_prefetch(
        &bytes[slots()[std::min(kLookAhead, slot_count_ - 1)].offset_and_length >> kLengthBits]);
    const Slot slot = slots().front();
    --slot_count_;
    return {slot.key, bytes.subspan(slot.offset_and_length >> kLengthBits,
                                    slot.offset_and_length % (uint64_t{1} << kLengthBits))};
}

void ExternalSort::spill() {
    if (!spool_) {
        spool_ = std::make_unique<Spool>();
    }
    std::ranges::sort(slots());
    const uint64_t begin = spool_->size();
    while (slot_count_ > 0) {
        append_keyed(*spool_, take_from_memory());
    }
    runs_.push_back({begin, spool_->size()});
    bytes_used_ = 0;
}

void ExternalSort::merge_runs(size_t at_once) {
    auto merged = std::make_unique<Spool>();
    std::vector<Spool::Stretch> merged_runs;
    for (size_t first = 0; first < runs_.size(); first += at_once) {
        RunMerger merger(*spool_, std::span(runs_).subspan(first, std::min(at_once, runs_.size() - first)),
                         memory_);
        const uint64_t begin = merged->size();
        while (const std::optional<KeyedRecord> record = merger.next()) {
            append_keyed(*merged, *record);
        }
        merged_runs.push_back({begin, merged->size()});
    }
    spool_ = std::move(merged);
    runs_ = std::move(merged_runs);
}

void ExternalSort::start_reading() {
    constexpr size_t kLeastBuffer = size_t{32} << 10;
    is_reading_ = true;
    if (!spool_) {
        std::ranges::sort(slots());
        return;
    }
    spill();
    arena_ = {};
    const size_t most_runs = std::max<size_t>(memory_ / kLeastBuffer, 2);
    while (runs_.size() > most_runs) {
        merge_runs(most_runs);
    }
    merger_.emplace(*spool_, runs_, memory_);
}

std::optional<KeyedRecord> ExternalSort::next() {
    if (!is_reading_) {
        start_reading();
    }
    if (merger_) {
        return merger_->next();
    }
    return slot_count_ > 0 ? std::optional(take_from_memory()) : std::nullopt;
}

}  // namespace plyline::data
