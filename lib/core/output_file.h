// An output that appears whole or not at all: written aside, synced, and renamed by commit().
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/descriptor.h"

namespace plyline {

// Asks for an output that only gathers its bytes, as a piece of the file with this name.
struct InMemory {
    std::string name;
};

// Standard output ("-"), pipes and devices cannot be replaced, so they are written directly. A file in the
// making has no name where the file system allows, so that even SIGKILL leaves nothing behind.
class OutputFile {
public:
    explicit OutputFile(const std::string& path);
    explicit OutputFile(InMemory piece) : name_(std::move(piece.name)) {}
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    // For messages: the path, or "standard output".
    const std::string& name() const { return name_; }
    int descriptor() const { return descriptor_.get(); }
    bool is_direct() const { return target_.empty(); }

    // Buffered.
    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
    void flush();

    // Replaces bytes written earlier, such as a checksum in a header. Not for direct outputs.
    void overwrite(uint64_t offset, std::span<const std::byte> bytes);

    void commit();

    // All that an output in memory has gathered.
    std::vector<std::byte> take_bytes() { return std::move(buffer_); }

private:
    void open_aside();

    std::string name_;
    std::string target_;  // With symbolic links followed. Empty for a direct output.
    std::string aside_;   // The temporary name, while there is one.
    Descriptor descriptor_;
    std::vector<std::byte> buffer_;
};

void write_whole_file(const std::string& path, std::string_view text);

}  // namespace plyline
