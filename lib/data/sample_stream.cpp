#include "data/sample_stream.h"

#include <algorithm>

#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "data/read_buffer.h"

namespace plyline::data {
namespace {

// Goes up whenever the same files, options and seed come to give another stream.
constexpr uint64_t kSampleOrderVersion = 1;

// What a key is for, so that no two uses share random numbers.
enum class KeyUse { plan, filter, share, order };

// The windows' size may not depend on the number of threads, so those get a fixed part of the budget.
uint64_t memory_for_threads(uint64_t memory) {
    return std::max(memory / 16, uint64_t{1} << 20);
}

size_t threads_that_fit(const ShuffleSettings& settings) {
    constexpr size_t kBytesPerThread = ReadBuffer::kCapacity + (size_t{48} << 10);
    return std::clamp<size_t>(settings.threads, 1, memory_for_threads(settings.memory) / kBytesPerThread);
}

size_t pages_per_window(uint64_t memory) {
    constexpr size_t kMostPages = UINT32_MAX / ShuffleWindow::kPageSamples;
    return std::min((memory - memory_for_threads(memory)) / 2 / ShuffleWindow::kBytesPerPage, kMostPages);
}

// Picks out of a block's samples those of one draw, and of those, one part's.
class DrawnShare {
public:
    DrawnShare(const Draw& draw, uint64_t key, uint32_t part, uint32_t parts)
        : from_(draw.from), length_(draw.to - draw.from), place_(key), parts_(parts), turn_(part) {}

    std::span<Sample> take(std::span<Sample> run) {
        if (length_ == kWholeBlock && parts_ <= 1) {
            return run;
        }
        size_t kept = 0;
        for (const Sample& sample : run) {
            // Golden steps spread the places more evenly than chance would.
            place_ += kGoldenStep;
            if ((place_ >> 32) - from_ >= length_) {
                continue;
            }
            if (turn_ == 0) {
                run[kept++] = sample;
                turn_ = std::max(parts_, 1U);
            }
            --turn_;
        }
        return run.first(kept);
    }

private:
    uint64_t from_;
    uint64_t length_;
    uint64_t place_;
    uint32_t parts_;
    uint32_t turn_;  // The samples to skip before the next of this part.
};

}  // namespace

SampleStream::SampleStream(const MixtureSettings& data, const ShuffleSettings& shuffle, Log& log)
    : mixture_(data, log),
      seed_(shuffle.seed),
      pages_(pages_per_window(shuffle.memory)),
      plan_(mixture_.plan_sources(), pages_, ShuffleWindow::kPageSamples, random_key(seed_, KeyUse::plan)),
      threads_(threads_that_fit(shuffle)),
      current_(std::make_unique<ShuffleWindow>(pages_)),
      next_(std::make_unique<ShuffleWindow>(pages_)) {
    const double samples =
        std::min(plan_.samples(), static_cast<double>(pages_ * ShuffleWindow::kPageSamples));
    log.info("shuffling about {} positions at a time, within {}",
             format_count(static_cast<uint64_t>(samples)), format_bytes(shuffle.memory));
}

SampleStream::~SampleStream() {
    abandon_next();
}

uint64_t SampleStream::fingerprint() const {
    return random_key(kSampleOrderVersion, mixture_.fingerprint(), seed_, pages_);
}

void SampleStream::seek(Place place) {
    abandon_next();
    loaded_.reset();
    place_ = place;
}

void SampleStream::read(std::span<Sample> samples) {
    if (!loaded_) {
        load_first();
    }
    while (!samples.empty()) {
        if (place_.sample == current_->size()) {
            load_next();
        }
        const size_t count = std::min(samples.size(), current_->size() - place_.sample);
        current_->read(place_.sample, samples.first(count));
        place_.sample += static_cast<uint32_t>(count);
        samples = samples.subspan(count);
    }
}

void SampleStream::load_first() {
    const Part part = prepare(*current_, {.window = place_.window, .number = place_.part});
    if (part.number >= part.count || place_.sample > current_->size()) {
        throw Error("the cursor is not a place in this stream");
    }
    loaded_ = part;
    start_next();
}

void SampleStream::load_next() {
    // If the decoding failed, another read() tries again from here.
    loaded_.reset();
    loaded_ = next_part_.get();
    std::swap(current_, next_);
    place_ = {.window = loaded_->window, .part = loaded_->number};
    start_next();
}

void SampleStream::start_next() {
    // Fewer are decoded in less time than a thread takes to start.
    constexpr double kRecordsWorthAThread = 4096;
    Part part = *loaded_;
    if (++part.number == part.count) {
        part = {.window = part.window + 1};
    }
    next_part_ =
        std::async(plan_.records() < kRecordsWorthAThread ? std::launch::deferred : std::launch::async,
                   [this, part] { return prepare(*next_, part); });
}

void SampleStream::abandon_next() {
    is_abandoned_ = true;
    next_part_ = {};  // Waits for its thread.
    is_abandoned_ = false;
}

SampleStream::Part SampleStream::prepare(ShuffleWindow& window, Part part) {
    const std::vector<Draw> draws = plan_.draws(part.window);
    fill(window, draws, part);
    if (part.count == 0) {
        part.count = static_cast<uint32_t>(window.parts_needed());
        if (part.count > 1) {
            fill(window, draws, part);
        }
    }
    if (window.parts_needed() > 1) {
        throw Error("a data file was changed while it was being read");
    }
    window.shuffle(random_key(seed_, KeyUse::order, part.window, part.number));
    return part;
}

void SampleStream::fill(ShuffleWindow& window, std::span<const Draw> draws, Part part) {
    window.clear(draws.size());
    threads_.run(draws.size(), [&](size_t index, size_t /*thread*/) {
        if (is_abandoned_) {
            return;
        }
        const Draw& draw = draws[index];
        const uint64_t key = random_key(seed_, draw.source, draw.pass, draw.block);
        DrawnShare share(draw, random_key(key, KeyUse::share), part.count == 0 ? 0 : part.number, part.count);
        ShuffleWindow::Filler filler(window, index);
        mixture_.read_block(draw.source, draw.block, random_key(key, KeyUse::filter),
                            [&](std::span<Sample> run) {
                                throw_if_stopped();
                                filler.add(share.take(run));
                                return !is_abandoned_;
                            });
    });
}

}  // namespace plyline::data
