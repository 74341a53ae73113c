#include "train/formats/zip_members.h"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <memory>
#include <utility>

#include "core/error.h"
#include "core/text.h"

namespace plyline::train {
namespace {

// Each read looks through the members before its own.
constexpr size_t kMostZipMembers = 100'000;

class ZipScan {
public:
    explicit ZipScan(const InputFile& file, bool checks_crc = true) : file_size_(file.size()) {
        constexpr size_t kBlockBytes = size_t{16} << 10;
        archive_read_support_format_zip_seekable(zip_.get());
        archive_read_set_format_option(zip_.get(), "zip", "mac-ext", nullptr);
        archive_read_set_format_option(zip_.get(), "zip", "ignorecrc32", checks_crc ? nullptr : "1");
        // The same file, with a position of its own.
        const std::string path = fmt::format("/proc/self/fd/{}", file.descriptor());
        if (archive_read_open_filename(zip_.get(), path.c_str(), kBlockBytes) != ARCHIVE_OK) {
            throw Error("truncated or damaged: its zip directory cannot be read: {}", cause());
        }
    }

    // False at the end.
    bool next() {
        // libarchive spells names in the locale's encoding, and that of C has only ASCII.
        static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        const locale_t earlier = uselocale(utf8);
        const int status = archive_read_next_header(zip_.get(), &entry_);
        uselocale(earlier);
        if (status != ARCHIVE_EOF && (status != ARCHIVE_OK || archive_entry_pathname(entry_) == nullptr)) {
            throw Error("its zip archive is damaged: {}", cause());
        }
        if (++members_ > kMostZipMembers) {
            throw Error("its zip archive has more than {} members", kMostZipMembers);
        }
        return status == ARCHIVE_OK;
    }

    std::string name() const { return archive_entry_pathname(entry_); }
    uint64_t size() const { return archive_entry_size(entry_); }

    // False if the member is damaged.
    bool read(std::vector<std::byte>& bytes) {
        if (size() > file_size_) {
            throw Error("it unpacks to more than the whole file; torch.save does not compress");
        }
        // With a byte to spare, so that the end is reached, where the CRC is compared.
        bytes.resize(size() + 1);
        const la_ssize_t count = archive_read_data(zip_.get(), bytes.data(), bytes.size());
        bytes.pop_back();
        return std::cmp_equal(count, bytes.size());
    }

    std::string_view cause() const {
        const char* text = archive_error_string(zip_.get());
        return text ? trim(text) : "a size is wrong";
    }

private:
    std::unique_ptr<archive, int (*)(archive*)> zip_{archive_read_new(), archive_read_free};
    archive_entry* entry_ = nullptr;
    uint64_t file_size_;
    size_t members_ = 0;
};

}  // namespace

std::map<std::string, uint64_t> list_zip(const InputFile& file) {
    std::map<std::string, uint64_t> sizes;
    for (ZipScan scan(file); scan.next();) {
        sizes.emplace(scan.name(), scan.size());
    }
    return sizes;
}

std::vector<std::byte> read_zip_member(const InputFile& file, const std::string& name) {
    for (bool checks_crc = true;; checks_crc = false) {
        ZipScan scan(file, checks_crc);
        do {
            if (!scan.next()) {
                throw Error("it is missing");
            }
        } while (scan.name() != name);
        if (std::vector<std::byte> bytes; scan.read(bytes)) {
            return bytes;
        }
        // PyTorch can be told to leave the CRC at zero, which libarchive tells only in words.
        if (!checks_crc || !scan.cause().ends_with("should be 0x0")) {
            throw Error("{}", scan.cause());
        }
    }
}

}  // namespace plyline::train
