// The producer's end of a stream, whatever carries it.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/descriptor.h"
#include "core/log.h"
#include "stream/batch.h"
#include "stream/encoder.h"

namespace plyline::stream {

// Each method throws BrokenPipe once the consumer has finished, and Error if it is known to have been killed.
class BatchSink {
public:
    virtual ~BatchSink() = default;

    virtual void begin(const StreamHeader& header, const Cursor& start) = 0;

    // Call before each batch. Where the consumer wants the stream to go on: mostly, `position` itself.
    virtual Cursor wanted_position(const Cursor& position) = 0;

    // Waits for room for one payload, which publish() then sends.
    virtual std::span<std::byte> reserve() = 0;
    virtual void publish(const Cursor& end) = 0;

    // In place of publish(), for the held-out samples that come before the first wanted_position().
    virtual void publish_held_out(const Cursor& start) { publish(start); }

    // Waits until a trainer that listens has come back for a batch after the last that was sent.
    virtual void drain() {}

    // Marks the end. Without this the consumer sees a broken stream, and a file does not appear.
    virtual void finish() = 0;
};

struct OutputRequest {
    std::string path = "-";
    bool allows_ring = true;
    bool is_endless = false;
};

// Frames; or a ring, if the consumer turns out to be at the other end of the same pipe. Throws UsageError
// for a terminal, and for an endless stream to a file.
std::unique_ptr<BatchSink> open_output(const OutputRequest& request);

struct TrainerLink {
    std::string net;
    size_t batch_size = 0;
    std::unique_ptr<BatchSink> sink;
    // The text and the descriptor of its Greeting, if it has one.
    std::string greeting;
    Descriptor attachment;
};

// Waits up to `patience` for a trainer to listen in the run's folder, and learns what it wants.
TrainerLink connect_to_trainer(const std::string& run_folder, Log& log,
                               std::chrono::milliseconds patience = std::chrono::seconds(30));

struct StreamRange {
    std::optional<Cursor> start;      // One of another stream is logged and ignored.
    std::optional<uint64_t> batches;  // Where the stream ends, counted from its very beginning.
};

// Returns when the range has been sent or the consumer has finished.
void send_stream(BatchGenerator& generator, const StreamRange& range, BatchSink& sink, Log& log);

}  // namespace plyline::stream
