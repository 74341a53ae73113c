// What the stream tests share: a generator whose every byte can be checked, and child processes to kill.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>

#include "stream/batch_sink.h"
#include "stream/batch_source.h"
#include "support/captured_log.h"
#include "support/test_files.h"

namespace plyline::stream {

// 256 KiB a batch, so that a pipe holds only a few.
inline constexpr size_t kTestBatchSize = 32768;

Encoding counting_encoding();

// Sample i of batch n, counted from 1, is fingerprint * 2^48 + n * 2^24 + i.
class CountingGenerator final : public BatchGenerator {
public:
    explicit CountingGenerator(uint64_t fingerprint, size_t batch_size = kTestBatchSize);

    const StreamHeader& header() const override { return header_; }
    void seek(const Cursor& cursor) override;
    Cursor fill(std::span<std::byte> payload) override;

private:
    StreamHeader header_;
    uint64_t batches_ = 0;
};

// Its windows are of ten batches.
Cursor counting_cursor(uint64_t fingerprint, uint64_t batches);

SourceRequest counting_request(std::vector<Cursor> resume = {}, size_t batch_size = kTestBatchSize);

// Waits for a batch, checks all its bytes against its cursor, and returns that. Throws if none comes.
Cursor take_checked(BatchSource& source);

// Checks that batches `first` to `last` come next.
void expect_batches(BatchSource& source, uint64_t first, uint64_t last);

bool comes_to_its_end(BatchSource& source);

// A forked process, which exits with 1 and logs the message if its work throws. It is killed with the object.
// It inherits the parent's descriptors, so start it before opening a source whose closing it must notice.
class Child {
public:
    explicit Child(const std::function<void(Log&)>& work);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    void signal(int number) const;

    // Waits, and returns the status as a shell gives it.
    int status();

    testing::AssertionResult says(std::string_view part) const { return log_.says(part); }

private:
    CapturedLog log_;
    pid_t process_ = -1;
    std::optional<int> status_;
};

// Returns its path.
std::string make_named_pipe(const ScratchFolder& folder, std::string_view name);

void write_counting_stream(const OutputRequest& output, uint64_t fingerprint, const StreamRange& range,
                           Log& log, size_t batch_size = kTestBatchSize);

}  // namespace plyline::stream
