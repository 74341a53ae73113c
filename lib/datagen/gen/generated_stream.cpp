#include "datagen/gen/generated_stream.h"

#include <atomic>
#include <future>
#include <utility>

#include "core/checksum.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "data/temporary_file.h"

namespace plyline::datagen {
namespace {

struct Window {
    uint64_t first_game = 0;
    std::unique_ptr<stream::BatchGenerator> batches;  // Null after the last.
    uint64_t batch_count = 0;
};

// A cursor has the first game of its window, and how many of that window's batches have been sent.
class GeneratedStream final : public stream::BatchGenerator {
public:
    GeneratedStream(Generator& generator, StreamPlan plan)
        : generator_(generator),
          plan_(std::move(plan)),
          encoder_{"a window", data::find_format(generator.settings().tree ? "bulletformat" : "viriformat")} {
        plan_.header.fingerprint = random_key(generator.fingerprint(), plan_.window_positions,
                                              plan_.header.batch_size, checksum(plan_.header.encoding.name));
        place_.fingerprint = plan_.header.fingerprint;
    }
    GeneratedStream(const GeneratedStream&) = delete;
    GeneratedStream& operator=(const GeneratedStream&) = delete;
    ~GeneratedStream() override { is_ending_ = true; }

    const stream::StreamHeader& header() const override { return plan_.header; }

    void seek(const stream::Cursor& cursor) override {
        if (series_) {
            throw Error("the trainer has asked for another place in a stream that has begun");
        }
        place_ = cursor;
    }

    stream::Cursor fill(std::span<std::byte> payload) override {
        if (!series_) {
            next_game_ = place_.window;
            series_.emplace(generator_, next_game_, [this](auto games) { return encoder_.encode(games); });
            window_ = make_window();
            for (uint64_t sent = 0; sent < place_.offset && window_.batches; ++sent) {
                window_.batches->fill(payload);
            }
        }
        while (window_.batches && place_.offset >= window_.batch_count) {
            window_ = next_window_.valid() ? next_window_.get() : make_window();
            place_.window = window_.first_game;
            place_.offset = 0;
        }
        if (!window_.batches) {
            throw EndOfStream();
        }
        if (!next_window_.valid()) {
            next_window_ = std::async(std::launch::async, &GeneratedStream::make_window, this);
        }
        window_.batches->fill(payload);
        ++place_.offset;
        ++place_.batches;
        return place_;
    }

private:
    bool is_out_of_time() const {
        return plan_.limits.seconds && started_.seconds() >= *plan_.limits.seconds;
    }

    Window make_window() {
        Window window = {next_game_};
        data::TemporaryFile file("a window of new positions");
        uint64_t positions = 0;
        while (positions < plan_.window_positions && !series_->is_finished() &&
               !plan_.limits.is_reached(made_) && !is_out_of_time() && !is_ending_) {
            throw_if_stopped();
            if (const std::optional<GameBatch> batch = series_->take()) {
                file.append(batch->encoded.bytes);
                next_game_ = batch->end();
                positions += batch->encoded.positions;
                made_.positions += batch->encoded.positions;
                made_.games += batch->games.size() - batch->unplayable - batch->faults.size();
            }
            generator_.opener().log.progress(fmt::format("made {} positions", format_count(made_.positions)));
        }
        if (positions > 0 && !is_ending_) {
            const InputFile written = file.reopen();
            window.batches = plan_.open_window(fmt::format("/proc/self/fd/{}", written.descriptor()));
            const std::optional<stream::DataFacts>& facts = window.batches->header().data;
            window.batch_count =
                std::max<uint64_t>(1, (facts ? facts->positions : positions) / plan_.header.batch_size);
        }
        return window;
    }

    Generator& generator_;
    StreamPlan plan_;
    EntryEncoder encoder_;
    Stopwatch started_;
    stream::Cursor place_;
    Window window_;

    // Whoever makes a window has these to itself.
    std::optional<GameSeries> series_;
    uint64_t next_game_ = 0;
    Progress made_;

    std::atomic<bool> is_ending_ = false;
    std::future<Window> next_window_;
};

}  // namespace

std::unique_ptr<stream::BatchGenerator> open_generated_stream(Generator& generator, StreamPlan plan) {
    return std::make_unique<GeneratedStream>(generator, std::move(plan));
}

}  // namespace plyline::datagen
