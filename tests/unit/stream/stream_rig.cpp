#include "stream_rig.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/bytes.h"
#include "core/error.h"

namespace plyline::stream {
namespace {

// Long enough for a busy machine: it only keeps a failing test from hanging.
constexpr std::chrono::seconds kTestPatience{30};

uint64_t counting_sample(const Cursor& end, size_t sample) {
    return (end.fingerprint << 48) + (end.batches << 24) + sample;
}

}  // namespace

Encoding counting_encoding() {
    return {"test/counting", {{"count", ElementType::u64, {}}}};
}

CountingGenerator::CountingGenerator(uint64_t fingerprint, size_t batch_size)
    : header_{counting_encoding(), batch_size, fingerprint} {}

void CountingGenerator::seek(const Cursor& cursor) {
    batches_ = cursor.window * 10 + cursor.offset;
}

Cursor CountingGenerator::fill(std::span<std::byte> payload) {
    const Cursor end = counting_cursor(header_.fingerprint, ++batches_);
    std::ranges::fill(payload.subspan(header_.batch_size * sizeof(uint64_t)), std::byte{0});
    for (size_t sample = 0; sample < header_.batch_size; ++sample) {
        store_little(&payload[sample * sizeof(uint64_t)], counting_sample(end, sample));
    }
    return end;
}

Cursor counting_cursor(uint64_t fingerprint, uint64_t batches) {
    return {fingerprint, batches, batches / 10, batches % 10};
}

SourceRequest counting_request(std::vector<Cursor> resume, size_t batch_size) {
    return {"counter", counting_encoding(), batch_size, std::move(resume)};
}

Cursor take_checked(BatchSource& source) {
    const std::optional<Batch> batch = source.next(kTestPatience);
    if (!batch) {
        throw Error("no batch came");
    }
    for (size_t sample = 0; sample < batch->samples; ++sample) {
        if (load_little<uint64_t>(&batch->payload[sample * sizeof(uint64_t)]) !=
            counting_sample(batch->end, sample)) {
            throw Error("sample {} of batch {} is wrong", sample, batch->end.batches);
        }
    }
    return batch->end;
}

void expect_batches(BatchSource& source, uint64_t first, uint64_t last) {
    for (uint64_t number = first; number <= last; ++number) {
        const Cursor end = take_checked(source);
        ASSERT_EQ(end.batches, number);
        ASSERT_EQ(end, counting_cursor(end.fingerprint, number));
    }
}

bool comes_to_its_end(BatchSource& source) {
    return !source.has_ended() && !source.next(kTestPatience) && source.has_ended();
}

Child::Child(const std::function<void(Log&)>& work) : process_(fork()) {
    if (process_ < 0) {
        throw_system_error("test", "cannot fork");
    }
    if (process_ > 0) {
        return;
    }
    std::signal(SIGPIPE, SIG_IGN);
    alarm(2 * kTestPatience.count());
    try {
        work(log_.log());
    } catch (const std::exception& error) {
        log_.log().error(error.what());
        _exit(1);
    }
    _exit(testing::Test::HasFailure() ? 3 : 0);
}

Child::~Child() {
    signal(SIGKILL);
    status();
}

void Child::signal(int number) const {
    if (!status_) {
        kill(process_, number);
    }
}

int Child::status() {
    if (!status_) {
        int outcome = 0;
        waitpid(process_, &outcome, 0);
        status_ = WIFSIGNALED(outcome) ? 128 + WTERMSIG(outcome) : WEXITSTATUS(outcome);
    }
    return *status_;
}

std::string make_named_pipe(const ScratchFolder& folder, std::string_view name) {
    if (mkfifo(folder.path(name).c_str(), 0600) != 0) {
        throw_system_error(name, "cannot create");
    }
    return folder.path(name);
}

void write_counting_stream(const OutputRequest& output, uint64_t fingerprint, const StreamRange& range,
                           Log& log, size_t batch_size) {
    CountingGenerator generator(fingerprint, batch_size);
    send_stream(generator, range, *open_output(output), log);
}

}  // namespace plyline::stream
