#include "leela_data/chunks.h"

#include <libdeflate.h>

#include <algorithm>
#include <cstring>

#include "core/byte_reader.h"
#include "leela/data/convert/family_data.h"
#include "leela/data/encoder.h"

namespace plyline::leela {
namespace {

constexpr size_t kV6Bytes = 8356;

}  // namespace

void set_float(std::string& chunk, size_t record, size_t offset, float value) {
    std::memcpy(&chunk[record * kV6Bytes + offset], &value, sizeof value);
}

std::string numbered_game(int game, int records, uint32_t input_format) {
    std::string chunk(records * kV6Bytes, '\0');
    for (int record = 0; record < records; ++record) {
        char* bytes = &chunk[record * kV6Bytes];
        const int number = 1000 * game + record;
        bytes[0] = 6;
        bytes[4] = static_cast<char>(input_format);
        std::memset(bytes + 8, 0xFF, 1858 * sizeof(float));
        set_float(chunk, record, 8 + sizeof(float) * (number % 1858), 1);
        std::memcpy(bytes + 7440, &number, sizeof number);
        bytes[8276] = static_cast<char>(record % 2);
        set_float(chunk, record, 8304, static_cast<float>(number));
    }
    return chunk;
}

std::string gzipped(const std::string& bytes) {
    const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> gzip(
        libdeflate_alloc_compressor(1), libdeflate_free_compressor);
    std::string stored(libdeflate_gzip_compress_bound(gzip.get(), bytes.size()), '\0');
    stored.resize(
        libdeflate_gzip_compress(gzip.get(), bytes.data(), bytes.size(), stored.data(), stored.size()));
    return stored;
}

std::string inflated_file(const std::string& path) {
    ByteReader reader(path);
    std::string bytes;
    std::string piece(size_t{1} << 16, '\0');
    while (const size_t count = reader.read(std::as_writable_bytes(std::span(piece)))) {
        bytes.append(piece, 0, count);
    }
    return bytes;
}

std::string write_games(const ScratchFolder& folder, int first, int last, int records) {
    for (int game = first; game < last; ++game) {
        folder.write(fmt::format("training.{}.gz", game), gzipped(numbered_game(game, records)));
    }
    return folder.path();
}

Options options_of(const FlagValues& flags) {
    Options options;
    for (const auto& [name, value] : flags) {
        options.add(name, value);
    }
    return options;
}

void convert_games(const std::vector<std::string>& inputs, const std::string& output,
                   const FlagValues& flags) {
    Log silent;
    family_data().convert(
        {.inputs = inputs, .output = output, .output_format = *family_data().recognise_output(output)},
        options_of(flags), silent);
}

TestStream::TestStream(const std::vector<std::string>& files, const FlagValues& flags, Log* log) {
    Options options = options_of(flags);
    options.set_default("skip-factor", "1");
    options.set_default("validation-share", "0");
    generator_ =
        encoder().open({.net = options.text("net").value_or("leela"),
                        .files = files,
                        .batch_size = kBatchSize,
                        .seed = options.count("seed").value_or(1),
                        .threads = options.count("threads").value_or(1),
                        .shard = {options.count("shard").value_or(0), options.count("shards").value_or(1)}},
                       options, log ? *log : silent_);
    payload_.resize(payload_bytes(generator_->header().encoding, kBatchSize));
}

const std::vector<std::byte>& TestStream::next_payload() {
    // A byte that the generator fails to write then differs between streams.
    static uint8_t litter = 0;
    std::ranges::fill(payload_, std::byte{++litter});
    cursor_ = generator_->fill(payload_);
    return payload_;
}

std::vector<int> TestStream::take(size_t samples) {
    std::vector<int> numbers;
    while (numbers.size() < samples) {
        for (const float number : BatchView(next_payload(), kBatchSize).plies_left) {
            numbers.push_back(static_cast<int>(number));
        }
    }
    return numbers;
}

}  // namespace plyline::leela
