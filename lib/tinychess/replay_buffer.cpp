#include "tinychess/replay_buffer.h"

#include <algorithm>

#include "core/random.h"
#include "selfplay/game.h"

namespace plyline::tinychess {

ReplayBuffer::ReplayBuffer(const ReplaySettings& settings, size_t batch_size, uint64_t seed)
    : settings_(settings),
      batch_size_(batch_size),
      seed_(seed),
      payload_(payload_bytes(batch_encoding(), batch_size)) {}

void ReplayBuffer::absorb(const stream::Batch& batch) {
    read_experience(batch, scratch_);
    const uint64_t generation = selfplay::generation_of(batch);
    oldest_generation_ = std::min(oldest_generation_, generation);
    for (const Experience& sample : scratch_) {
        entries_.push_back({sample, generation});
    }
}

std::optional<stream::Batch> ReplayBuffer::draw(train::RunPosition done) {
    const uint64_t oldest_allowed = done.steps - std::min(done.steps, settings_.max_lag);
    if (oldest_generation_ < oldest_allowed) {
        dropped_ +=
            std::erase_if(entries_, [&](const Entry& entry) { return entry.generation < oldest_allowed; });
        oldest_generation_ = done.steps;
        for (const Entry& entry : entries_) {
            oldest_generation_ = std::min(oldest_generation_, entry.generation);
        }
    }
    if (entries_.size() < std::max(settings_.size, batch_size_)) {
        return std::nullopt;
    }
    // The drawn ones gather at the end.
    Random random(random_key(seed_, done.steps, draws_++));
    const size_t first = entries_.size() - batch_size_;
    scratch_.clear();
    for (size_t place = entries_.size(); place-- > first;) {
        std::swap(entries_[place], entries_[random.below(place + 1)]);
        scratch_.push_back(entries_[place].sample);
        if (++entries_[place].uses == settings_.max_reuse) {
            entries_[place] = entries_.back();
            entries_.pop_back();
        }
    }
    write_experience(scratch_, payload_);
    return stream::Batch{.samples = batch_size_, .payload = payload_};
}

}  // namespace plyline::tinychess
