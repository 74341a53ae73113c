#include "train/loop/saver.h"

#include <utility>

#include "core/file_system.h"
#include "core/system_memory.h"

namespace plyline::train {
namespace {

// Less is written about as soon as it is copied.
constexpr uint64_t kLeastOverlappedBytes = uint64_t{64} << 20;

// Other runs on the machine may be saving too, so the copy must leave as much again.
bool is_worth_copying(const CheckpointSource& source) {
    return source.bytes() >= kLeastOverlappedBytes && 2 * source.bytes() <= available_memory();
}

}  // namespace

void Saver::note_best(const Learner& learner) {
    if (!best_weights_) {
        best_weights_ = std::make_shared<WeightCopy>(learner);
    }
    best_weights_->take(learner);
}

// Nothing if the checkpoint itself has them.
std::optional<CheckpointSource> Saver::unsaved_best(const RunState& state) const {
    if (!best_weights_ || !state.best || state.best->step == state.done.steps) {
        return std::nullopt;
    }
    return CheckpointSource{
        .metadata = {{"net", state.settings.at("net")},
                     {"step", fmt::to_string(state.best->step)},
                     {kValidationShareKey, fmt::to_string(state.validation_share.value_or(0))}},
        .tensors = best_weights_->tensors(),
        .read = [weights = best_weights_](const TensorInfo& tensor, std::span<float> values) {
            weights->read_tensor(tensor.name, values);
        }};
}

void Saver::expect_save(const RunState& state, const Learner& learner) {
    // The last save's copy must have gone first.
    if (saving_.valid() || std::exchange(expects_save_, true)) {
        return;
    }
    if (const CheckpointSource live = checkpoint_of(state, learner); is_worth_copying(live)) {
        room_ = std::async(std::launch::async, [room = std::make_shared<WeightCopy>(live.tensors)]() mutable {
            room->touch_pages();
            return std::move(room);
        });
    }
}

void Saver::save(const RunState& state, const Learner& learner, bool may_overlap,
                 std::function<void()> when_saved) {
    wait();
    const CheckpointSource live = checkpoint_of(state, learner);
    std::shared_ptr<WeightCopy> room = room_.valid() ? room_.get() : nullptr;
    expects_save_ = false;
    const bool overlaps = may_overlap && (room || is_worth_copying(live));
    const std::optional<CheckpointSource> best_source = unsaved_best(state);
    auto write = [this, checkpoint = overlaps ? live.snapshot(std::move(room)) : live, best_source,
                  step = state.done.steps, best = state.best, stage_ends = state.stage_ends,
                  when_saved = std::move(when_saved)]() mutable {
        folder_.check_is_in_place();
        if (best_source) {
            make_folder(best_folder(folder_.path()));
            best_source->write(best_path(folder_.path(), best->step));
        }
        // The copy's memory goes back on this thread too.
        std::exchange(checkpoint, {}).write(checkpoint_path(folder_.path(), step));
        control_.update([&](RunStatus& status) { status.saved_step = step; });
        folder_.prune(kept_checkpoints_, best, stage_ends);
        when_saved();
    };
    saving_ = std::async(overlaps ? std::launch::async : std::launch::deferred, std::move(write));
    saving_best_ = best_source ? best_weights_ : nullptr;
    best_weights_.reset();
    has_unsaved_steps_ = false;
    if (!overlaps) {
        wait();
    }
}

void Saver::check() {
    if (saving_.valid() && saving_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        wait();
    }
}

bool Saver::has_unsaved_steps() {
    wait();
    return has_unsaved_steps_;
}

// After a failure the next save has all of this one's work to do.
void Saver::wait() {
    const std::shared_ptr<WeightCopy> best = std::exchange(saving_best_, nullptr);
    try {
        if (saving_.valid()) {
            saving_.get();
        }
    } catch (...) {
        has_unsaved_steps_ = true;
        best_weights_ = best_weights_ ? best_weights_ : best;
        throw;
    }
}

}  // namespace plyline::train
