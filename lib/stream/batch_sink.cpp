#include "stream/batch_sink.h"

#include "core/error.h"
#include "core/signals.h"

namespace plyline::stream {
namespace {

Cursor go_to_start(BatchGenerator& generator, const std::optional<Cursor>& start, Log& log) {
    const Cursor beginning = {generator.header().fingerprint};
    if (!start || *start == beginning) {
        return beginning;
    }
    if (start->fingerprint != beginning.fingerprint) {
        log.warn(
            "--start is a cursor of another stream, since the files, options or seed differ; starting "
            "from the beginning");
        return beginning;
    }
    generator.seek(*start);
    return *start;
}

}  // namespace

void send_stream(BatchGenerator& generator, const StreamRange& range, BatchSink& sink, Log& log) {
    Cursor position = go_to_start(generator, range.start, log);
    try {
        sink.begin(generator.header(), position);
        while (true) {
            throw_if_stopped();
            if (const Cursor wanted = sink.wanted_position(position); wanted != position) {
                generator.seek(wanted);
                position = wanted;
            }
            if (range.batches && position.batches >= *range.batches) {
                break;
            }
            position = generator.fill(sink.reserve());
            sink.publish(position);
        }
        sink.finish();
    } catch (const BrokenPipe&) {
        // A consumer that has all it wants is how an endless stream ends.
        return;
    }
}

}  // namespace plyline::stream
