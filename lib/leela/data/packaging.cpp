#include "leela/data/packaging.h"

#include <cmath>

#include "core/archive_reader.h"
#include "core/decompressor.h"
#include "core/error.h"
#include "core/file_names.h"
#include "core/unpacking.h"
#include "data/data_contents.h"
#include "leela/data/chunkpack.h"
#include "leela/data/inflater.h"

namespace plyline::leela {
namespace {

// Stricter than starts_like_records(), since other training data can start with a small number too.
bool starts_with_policy(std::span<const std::byte> start) {
    if (start.size() < kTellingBytes || !starts_like_records(start)) {
        return false;
    }
    for (size_t offset = RecordLayout().policy_offset(); offset < kTellingBytes; offset += sizeof(float)) {
        if (std::abs(load_little<float>(&start[offset])) > 1) {
            return false;
        }
    }
    // The records of a sparse endgame can pass all that.
    return load_little<uint32_t>(start.data()) != 0 && !data::starts_as_binary_data(start);
}

std::optional<Packaging> packaging_of_start(std::span<const std::byte> start) {
    if (starts_with_policy(start)) {
        return Packaging::chunk;
    }
    return as_text(start).starts_with(kPackMagic) ? std::optional(Packaging::chunkpack) : std::nullopt;
}

// The first file that holds any training data decides.
bool is_archive_of_records(std::unique_ptr<ByteSource> archive) {
    const auto kind_of = [](const std::string& name, std::span<const std::byte> start) {
        return packaging_of_start(start) ? "leela" : data::data_contents().kind_of(name, start);
    };
    unpack(archive, {.kind_of = kind_of, .is_plain = data::starts_as_binary_data});
    return packaging_of_start(archive->peek_start()).has_value();
}

// Throws Error if it is damaged, or is an archive without any training data.
std::optional<Packaging> read_packaging(InputFile& file) {
    std::unique_ptr<ByteSource> bytes = std::make_unique<FileBytes>(file);
    unpack(bytes, {.kind_of = nullptr, .is_plain = data::starts_as_binary_data});
    if (const std::optional<Packaging> packaging = packaging_of_start(bytes->peek(kTellingBytes))) {
        return packaging;
    }
    const bool is_tar = starts_as_archive(*bytes) && is_archive_of_records(std::move(bytes));
    return is_tar ? std::optional(Packaging::tar) : std::nullopt;
}

}  // namespace

std::optional<Packaging> packaging_by_name(std::string_view path) {
    const std::string extension = last_component(path).starts_with('.') ? "" : lower_extension(path);
    if (extension == ".gz" || extension == ".zst") {
        const bool holds_more =
            is_named_as_archive(path) || lower_extension(unpacked_name(path)) == ".chunkpack";
        return holds_more ? std::nullopt : std::optional(Packaging::chunk);
    }
    if (extension == ".tar") {
        return Packaging::tar;
    }
    return extension == ".chunkpack" ? std::optional(Packaging::chunkpack) : std::nullopt;
}

std::optional<Packaging> packaging_by_content(const std::string& path) {
    try {
        InputFile file(path);
        return read_packaging(file);
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::optional<Packaging> packaging_of(const std::string& path) {
    InputFile file(path);
    const std::optional<Packaging> named = packaging_by_name(path);
    try {
        const std::optional<Packaging> found = read_packaging(file);
        if (found || !named || (named == Packaging::chunk && file.size() > 0)) {
            return found;
        }
        // A tar can hold other training data too.
        FileStretch whole(path, file, 0, file.size());
        return starts_as_archive(whole) ? std::nullopt : named;
    } catch (const Error&) {
        return named;  // Its reader will say what is wrong.
    }
}

bool is_chunk_member(const std::string& name, const InputFile& file, uint64_t offset, uint64_t size) {
    if (packaging_by_name(name) == Packaging::chunk) {
        return true;
    }
    std::unique_ptr<ByteSource> bytes = std::make_unique<FileStretch>(name, file, offset, size);
    if (starts_as_gzip_or_zstd(bytes->peek_start())) {
        return true;
    }
    unpack(bytes, {.kind_of = nullptr});
    return starts_with_policy(bytes->peek_start());
}

}  // namespace plyline::leela
