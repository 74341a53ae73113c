// An OutputFile written from front to back, through gzip or zstd if asked. A file is compressed on
// several cores, to the same bytes as on one.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/output_file.h"

namespace plyline {

enum class Compression { none, gzip, zstd };

// By a final .gz or .zst, in any case.
Compression compression_by_name(const std::string& path);

class Compressor;

class ByteWriter {
public:
    explicit ByteWriter(const std::string& path) : ByteWriter(path, compression_by_name(path)) {}
    ByteWriter(const std::string& path, Compression compression);
    explicit ByteWriter(const InMemory& piece);
    ~ByteWriter();

    const std::string& name() const { return file_.name(); }

    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

    // Writes all that is held back, so that several outputs can all be complete before any appears.
    void finish();

    // Finishes if need be, and makes the file appear.
    void commit();

    // Of a finished output in memory.
    std::vector<std::byte> take_bytes() { return file_.take_bytes(); }

private:
    OutputFile file_;
    std::unique_ptr<Compressor> compressor_;  // Null without compression, and once finished.
    std::vector<std::byte> waiting_;          // For the compressor, which is slow to take a record at a time.
};

}  // namespace plyline
