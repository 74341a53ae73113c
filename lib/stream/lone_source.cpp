// One stream from a file or a pipe: frames, until its producer moves to the ring that we grant it.
#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "core/file_system.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "stream/batch_source.h"
#include "stream/cursor.h"
#include "stream/frames.h"
#include "stream/lane.h"
#include "stream/opening.h"

namespace plyline::stream {
namespace {

class LoneSource final : public BatchSource {
public:
    LoneSource(const std::string& path, SourceRequest request, Log& log)
        : frames_(path), request_(std::move(request)), log_(log) {
        if (isatty(frames_.file().descriptor()) != 0) {
            throw UsageError("{} is a terminal; batches come through a pipe from batch-stream", name());
        }
    }

    ~LoneSource() override {
        if (channel_) {
            channel_->send(MessageKind::goodbye);
        }
    }

    std::optional<Batch> next(std::chrono::milliseconds patience) override {
        try {
            return next_wanted(Deadline(patience));
        } catch (const Error&) {
            // Ctrl-C reaches a whole pipeline, and the producer may die of it just before we hear of it.
            if (!frames_.file().is_regular()) {
                pause_for(kProbeInterval);
            }
            if (stop_signal() == 0) {
                throw;
            }
            return std::nullopt;
        }
    }

    bool has_ended() const override { return has_ended_; }

    DataOffer* data_offer() override { return offer_ ? &*offer_ : nullptr; }

private:
    const std::string& name() const { return frames_.file().name(); }

    std::optional<Batch> next_wanted(const Deadline& deadline) {
        while (!has_ended_ && stop_signal() == 0) {
            const std::optional<Batch> batch = read(deadline);
            if (batch) {
                check_follows(position_, batch->end, name());
                position_ = batch->end;
                if (position_.batches > resume_.batches) {
                    return batch;
                }
                log_.progress(fmt::format("discarding batch {} of {}", format_count(position_.batches),
                                          format_count(resume_.batches)),
                              static_cast<double>(position_.batches) / static_cast<double>(resume_.batches));
            }
            if (deadline.has_passed()) {
                break;
            }
        }
        return std::nullopt;
    }

    std::optional<Batch> read(const Deadline& deadline) {
        while (!uses_ring_) {
            const std::optional<Frame> frame = frames_.next(deadline);
            if (!frame) {
                return std::nullopt;
            }
            switch (frame->kind) {
                case FrameKind::opening:
                    open(decode_opening(frame->body, name()));
                    break;
                case FrameKind::held_out:
                    keep_held_out(*frame);
                    break;
                case FrameKind::batch:
                    if (!channel_ || channel_->is_closed()) {
                        announce_frames();
                    } else if (resume_.fingerprint != position_.fingerprint) {
                        // Its producer is about to change to the stream that the run began with.
                        position_ = load_label(frame->body);
                        break;
                    }
                    return view_batch(frame->body, batch_size_);
                case FrameKind::ring:
                    move_to_ring();
                    break;
                case FrameKind::end:
                    end();
                    return std::nullopt;
            }
        }
        return read_ring(deadline);
    }

    std::optional<Batch> read_ring(const Deadline& deadline) {
        ring_->release();
        // Both before the look at the ring, so that nothing published in between is missed.
        const uint32_t rings = doorbell_->word().load();
        const bool was_closed = channel_->is_closed();
        if (const auto slot = ring_->take()) {
            return view_batch(*slot, batch_size_);
        }
        if (ring_->has_ended()) {
            end();
        } else if (was_closed) {
            throw Error(
                "{}: batch {}: the stream breaks off without its end mark: its producer died or failed",
                name(), position_.batches + 1);
        } else {
            doorbell_->word().sleep(rings, std::min(deadline.left(), kProbeInterval));
        }
        return std::nullopt;
    }

    void open(const Opening& opening) {
        check_suits(opening.header, request_, name());
        const size_t bytes = labelled_bytes(opening.header, name());
        batch_size_ = opening.header.batch_size;
        position_ = opening.start;
        resume_ = opening.resume_point(request_.resume);
        start_ = opening.start;
        held_out_batches_ = opening.held_out_batches();
        if (opening.header.data) {
            offer_ = {*opening.header.data};
        }
        if (position_.fingerprint == resume_.fingerprint && position_.batches > resume_.batches) {
            throw Error(
                "{}: the stream starts after batch {}, beyond batch {} where the run stopped; give "
                "batch-stream --start {}",
                name(), position_.batches, resume_.batches, format_cursor(resume_));
        }
        frames_.expect_batches(bytes, position_.batches);
        offer_ring(bytes);
    }

    void keep_held_out(const Frame& frame) {
        if (!offer_ || offer_->held_out.batches.size() == held_out_batches_) {
            throw Error("{}: damaged: it has more held-out samples than its header says", name());
        }
        offer_->held_out.add(view_batch(frame.body, batch_size_));
    }

    // The producer takes it up after the frame that it is writing. Until then, or if it cannot, frames do.
    void offer_ring(size_t slot_bytes) {
        const std::optional<std::string> address = pipe_address(frames_.file().descriptor());
        channel_ = address ? connect_channel(*address) : std::nullopt;
        if (!channel_) {
            return;
        }
        try {
            doorbell_.emplace();
            ring_.emplace(grant_lane(*channel_, *doorbell_, slot_bytes, resume_, name()));
        } catch (const Error& error) {
            log_.warn("{}", error.what());
            announce_frames();
        }
    }

    void move_to_ring() {
        if (!ring_) {
            throw Error(
                "{}: the stream moves to a ring that we did not grant; is another process reading it?",
                name());
        }
        uses_ring_ = true;
        log_.info("{}: batches come through a shared-memory ring", name());
        const bool is_now_whole = position_.fingerprint != resume_.fingerprint;
        if (is_now_whole) {
            offer_->hold_nothing_out();
        }
        if (is_now_whole || position_.batches < resume_.batches) {
            position_ = resume_;
            log_.info("{}: the producer seeks past the {} batches that the run has had", name(),
                      format_count(resume_.batches));
        }
    }

    void announce_frames() {
        if (std::exchange(has_announced_frames_, true)) {
            return;
        }
        log_.info("{}: batches come as checksummed frames", name());
        if (position_.fingerprint != resume_.fingerprint) {
            log_.info(
                "{}: the run began with no game held out; batch-stream --start {} continues that stream",
                name(), format_cursor(resume_));
            resume_ = start_;
        } else if (position_.batches < resume_.batches) {
            log_.info(
                "{}: discarding {} batches that the run has had; batch-stream --start {} saves the wait",
                name(), format_count(resume_.batches - position_.batches), format_cursor(resume_));
        }
    }

    void end() {
        // The input's end follows at once, unless something else holds the pipe open.
        constexpr std::chrono::milliseconds kEndPatience{250};
        if (frames_.has_more(Deadline(kEndPatience))) {
            throw Error(
                "{}: more follows the end mark after batch {}; streams cannot be joined, so give "
                "batch-stream all the files",
                name(), position_.batches);
        }
        has_ended_ = true;
    }

    FrameReader frames_;
    SourceRequest request_;
    Log& log_;
    std::optional<Channel> channel_;
    std::optional<Doorbell> doorbell_;
    std::optional<RingReader> ring_;
    size_t batch_size_ = 0;
    std::optional<DataOffer> offer_;
    uint64_t held_out_batches_ = 0;
    Cursor start_;
    Cursor position_;  // After the last batch that came.
    Cursor resume_;    // The caller wants what follows this.
    bool uses_ring_ = false;
    bool has_announced_frames_ = false;
    bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<BatchSource> open_stream(const std::string& path, SourceRequest request, Log& log) {
    return std::make_unique<LoneSource>(path, std::move(request), log);
}

bool is_saved_stream(const std::string& path) {
    // Opening a named pipe only to close it would end its writer.
    if (path != "-" && !is_file(path)) {
        return false;
    }
    const InputFile file(path);
    std::string magic(kStreamMagic.size(), '\0');
    if (file.size() < magic.size()) {
        return false;
    }
    file.read_at(0, std::as_writable_bytes(std::span(magic)));
    return magic == kStreamMagic;
}

}  // namespace plyline::stream
