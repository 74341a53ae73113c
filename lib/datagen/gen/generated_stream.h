// A generator's positions as batches for a trainer, with no data file between.
#pragma once

#include <functional>
#include <memory>

#include "datagen/gen/file_generation.h"
#include "stream/encoder.h"

namespace plyline::datagen {

struct StreamPlan {
    stream::StreamHeader header;  // Its fingerprint is ignored.
    uint64_t window_positions = 0;
    GenerationLimits limits;  // The stream ends with the window that reaches one.
    // Filters, shuffles and encodes the positions of one file.
    std::function<std::unique_ptr<stream::BatchGenerator>(const std::string& path)> open_window;
};

// Thrown by fill() after the last batch.
class EndOfStream : public std::exception {};

// The stream is a series of windows of whole games, each sent once in a random order while the next is made.
// A seek makes one window again.
std::unique_ptr<stream::BatchGenerator> open_generated_stream(Generator& generator, StreamPlan plan);

}  // namespace plyline::datagen
