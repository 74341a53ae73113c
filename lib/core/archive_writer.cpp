#include "core/archive_writer.h"

#include <archive.h>
#include <archive_entry.h>

#include "core/error.h"

namespace plyline {
namespace {

// So that a pipe gets no end mark after a failure.
void abandon_archive(archive* writer) {
    archive_write_fail(writer);
    archive_write_free(writer);
}

}  // namespace

ArchiveWriter::ArchiveWriter(const std::string& path, ArchiveFormat format)
    : file_(path), archive_(archive_write_new(), abandon_archive) {
    switch (format) {
        case ArchiveFormat::tar:
            // GNU's headers take a name as bytes, whatever the locale.
            check(archive_write_set_format_gnutar(archive_.get()));
            break;
        case ArchiveFormat::uncompressed_zip:
            check(archive_write_set_format_zip(archive_.get()));
            check(archive_write_zip_set_compression_store(archive_.get()));
            check(archive_write_set_bytes_per_block(archive_.get(), 0));
            break;
    }
    check(archive_write_open_fd(archive_.get(), file_.descriptor()));
}

void ArchiveWriter::add(const std::string& name, std::span<const std::byte> bytes,
                        std::optional<int64_t> time) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(bytes.size()));
    if (time) {
        archive_entry_set_mtime(entry.get(), *time, 0);
    }
    check(archive_write_header(archive_.get(), entry.get()));
    // One call takes 2 GiB at most.
    while (!bytes.empty()) {
        const la_ssize_t count = archive_write_data(archive_.get(), bytes.data(), bytes.size());
        check(count);
        bytes = bytes.subspan(count);
    }
}

void ArchiveWriter::finish() {
    check(archive_write_close(archive_.get()));
}

void ArchiveWriter::check(int64_t status) const {
    if (status >= 0) {
        return;
    }
    if (archive_errno(archive_.get()) == EPIPE) {
        throw BrokenPipe();
    }
    throw_system_error(file_.name(), "cannot write", archive_errno(archive_.get()));
}

}  // namespace plyline
