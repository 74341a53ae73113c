// An archive that libarchive writes, and that appears whole or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/output_file.h"

struct archive;

namespace plyline {

enum class ArchiveFormat { tar, uncompressed_zip };

class ArchiveWriter {
public:
    ArchiveWriter(const std::string& path, ArchiveFormat format);

    // `time` is in seconds since 1970.
    void add(const std::string& name, std::span<const std::byte> bytes, std::optional<int64_t> time = {});

    // Writes the archive's end, which must come before commit().
    void finish();
    void commit() { file_.commit(); }

private:
    void check(int64_t status) const;

    OutputFile file_;
    std::unique_ptr<archive, void (*)(archive*)> archive_;
};

}  // namespace plyline
