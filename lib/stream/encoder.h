// The part of a net family that turns data files into batches.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/command.h"
#include "core/log.h"
#include "core/options.h"
#include "core/shard.h"
#include "stream/batch.h"
#include "stream/validation_source.h"

namespace plyline::stream {

// An endless stream that is a pure function of its files, options and seed.
class BatchGenerator {
public:
    virtual ~BatchGenerator() = default;

    virtual const StreamHeader& header() const = 0;

    // Goes to a cursor that the header can continue, and may thereby become the stream with no game held out.
    // The work is left to the next fill().
    virtual void seek(const Cursor& cursor) = 0;

    // Writes the next batch, every byte of payload_bytes(), and returns the place after it.
    virtual Cursor fill(std::span<std::byte> payload) = 0;

    // Writes some of the header's held-out samples to the front of a batch whose bytes are all 0.
    virtual void fill_held_out(size_t /*first*/, size_t /*count*/, std::span<std::byte> /*payload*/) const {}
};

struct StreamRequest {
    std::string net;  // As typed. May be empty if the family's own flags name the encoding.
    std::vector<std::string> files;
    size_t batch_size = 0;
    uint64_t seed = 0;
    size_t threads = 1;
    Shard shard;  // Of the records. It is the same whatever the seed.
};

class Encoder {
public:
    virtual ~Encoder() = default;

    // The family's flags for batch-stream, which open() reads from `options`.
    virtual std::vector<Flag> flags() const = 0;

    virtual std::unique_ptr<BatchGenerator> open(const StreamRequest& request, const Options& options,
                                                 Log& log) const = 0;

    // Up to `samples` samples, drawn from all over the files and the same every time. They are filtered as
    // a stream with these options is.
    virtual ValidationSource read_validation_set(const StreamRequest& request, size_t samples,
                                                 const Options& options) const = 0;
};

}  // namespace plyline::stream
