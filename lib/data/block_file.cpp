#include "data/block_file.h"

#include "core/checksum.h"
#include "data/data_input.h"
#include "data/fixed_records.h"
#include "data/zero_padding.h"

namespace plyline::data {
namespace {

// About one binpack chunk, and long enough for a spinning disk.
constexpr uint64_t kBlockBytes = uint64_t{1} << 20;

// A temporary copy of a format without blocks holds samples as they lie in memory.
struct CopiedSampleCodec {
    static constexpr std::string_view kName = "samples";
    static constexpr size_t kRecordBytes = sizeof(Sample);

    static void read_sample(const std::byte* bytes, Sample& sample) { sample = load_little<Sample>(bytes); }
};

void copy_bytes(ReadBuffer& buffer, TemporaryFile& copy) {
    for (auto bytes = buffer.peek(ReadBuffer::kCapacity); !bytes.empty();
         bytes = buffer.peek(ReadBuffer::kCapacity)) {
        copy.append(bytes);
        buffer.skip(bytes.size());
    }
}

void copy_samples(EntryReader& reader, SeeThreshold see, TemporaryFile& copy) {
    std::vector<Sample> run;
    for (Entry entry; reader.read(entry);) {
        run.push_back(make_judged_sample(entry, see));
        if (run.size() == kRunSamples) {
            copy.append(std::as_bytes(std::span(run)));
            run.clear();
        }
    }
    copy.append(std::as_bytes(std::span(run)));
}

// The bytes by which a fingerprint knows a copied sample. Runs store fingerprints, so these are fixed,
// however a Sample lies in memory.
struct FingerprintedSample {
    PackedBoard board;
    int16_t score;
    uint16_t ply;
    int8_t result;
    uint8_t flags;
    std::array<chess::Square, 2> kings;
};

static_assert(sizeof(FingerprintedSample) == sizeof(Sample));

void read_fingerprinted_samples(const InputFile& copy, uint64_t offset, std::span<std::byte> bytes) {
    const size_t lead = offset % sizeof(Sample);
    std::vector<std::byte> records(round_up(lead + bytes.size(), sizeof(Sample)));
    copy.read_at(offset - lead, records);
    for (size_t start = 0; start < records.size(); start += sizeof(Sample)) {
        const auto sample = load_little<Sample>(&records[start]);
        store_little(&records[start], FingerprintedSample{sample.board, sample.score, sample.ply,
                                                          sample.result, sample.flags, sample.kings});
    }
    std::ranges::copy(std::span(records).subspan(lead, bytes.size()), bytes.begin());
}

StoredBytes in_place(const InputFile& file, Log& log) {
    const uint64_t size = unpadded_size(file);
    if (size == 0) {
        throw Truncated("{}: truncated: it holds only zeros", file.name());
    }
    if (size < file.size()) {
        log.warn("{}: truncated: it has only zeros from byte {} on", file.name(), size);
    }
    return StoredBytes(file.part(file.name(), 0, size));
}

void copy_members(ByteSource& members, CutShort& cut, TemporaryFile& copy) {
    std::vector<std::byte> room(ReadBuffer::kCapacity);
    while (const size_t count = cut.read([&] { return members.read_some(room); })) {
        copy.append(std::span(room).first(count));
    }
}

StoredBytes open_for_blocks(DataInput& input, Copies& copies, Log& log, const LabelSettings& labels,
                            SeeThreshold see) {
    const Format& format = *input.format;
    if (format.read_block && input.bytes && input.bytes->file().is_regular() &&
        !input.bytes->is_compressed()) {
        return in_place(input.bytes->file(), log);
    }
    const std::string name = input.name;
    if (copies.empty()) {
        log.info("{}: it can only be read from the front, so a temporary copy goes in {}", name,
                 TemporaryFile::folder());
    }
    if (format.read_block) {
        CutShort cut;
        StoredBytes copy = copies.add(name, [&](TemporaryFile& file) {
            if (input.bytes) {
                ReadBuffer buffer(std::move(*input.bytes));
                copy_bytes(buffer, file);
                cut = buffer.cut();
            } else {
                copy_members(*input.members, cut, file);
            }
        });
        for (const std::string& note : cut.notes()) {
            log.warn("{}: {}", name, note);
        }
        return copy;
    }
    const std::unique_ptr<EntryReader> reader = read_entries(std::move(input), labels);
    StoredBytes samples = copies.add(name, [&](TemporaryFile& copy) { copy_samples(*reader, see, copy); });
    for (const std::string& note : reader->notes()) {
        log.warn("{}: {}", name, note);
    }
    return samples;
}

}  // namespace

BlockFile::BlockFile(const std::string& path, size_t origin, const Format* stated_format, Copies& copies,
                     Log& log, const LabelSettings& labels, SeeThreshold see)
    : BlockFile(open_data(path, stated_format), origin, copies, log, labels, see) {}

BlockFile::BlockFile(DataInput input, size_t origin, Copies& copies, Log& log, const LabelSettings& labels,
                     SeeThreshold see)
    : format_(input.format),
      file_(open_for_blocks(input, copies, log, labels, see)),
      origin_(origin),
      see_(see) {
    if (const std::string cut = format_->check_end ? format_->check_end(file_.open()) : ""; !cut.empty()) {
        log.warn("{}: {}", name(), cut);
    }
    if (!has_positions()) {
        refuse_empty_input(name());
    }
}

bool BlockFile::has_positions() const {
    bool is_found = false;
    for (uint64_t block = 0; block < blocks() && !is_found; ++block) {
        read_block(block, [&](std::span<Sample> run) {
            is_found = is_found || !run.empty();
            return !is_found;
        });
    }
    return is_found;
}

uint64_t BlockFile::blocks() const {
    return std::max<uint64_t>(1, (size() + kBlockBytes / 2) / kBlockBytes);
}

uint64_t BlockFile::read_block(uint64_t number, const SampleSink& sink) const {
    const auto start_of = [&](uint64_t block) {
        __extension__ using Wide = unsigned __int128;
        return static_cast<uint64_t>(Wide{size()} * block / blocks());
    };
    const auto read =
        format_->read_block ? format_->read_block : FixedRecordReader<CopiedSampleCodec>::read_block;
    return read(file_.open(), {start_of(number), start_of(number + 1)}, see_, sink);
}

uint64_t BlockFile::fingerprint() const {
    constexpr uint64_t kPieces = 32;
    const bool is_small = size() <= 4 * kBlockBytes;
    const uint64_t piece_bytes = is_small ? divide_up(size(), kPieces) : 4096;
    const InputFile file = file_.open();
    // A small file takes one read, since there may be very many.
    std::vector<std::byte> bytes(is_small ? size() : piece_bytes);
    const auto read_at = [&](uint64_t offset) {
        if (format_->read_block) {
            file.read_at(offset, bytes);
        } else {
            read_fingerprinted_samples(file, offset, bytes);
        }
    };
    read_at(0);
    uint64_t fingerprint = checksum(format_->name, size());
    for (uint64_t index = 0; index < kPieces; ++index) {
        const uint64_t start = (size() - piece_bytes) * index / (kPieces - 1);
        if (!is_small) {
            read_at(start);
        }
        fingerprint = checksum(std::span(bytes).subspan(is_small ? start : 0, piece_bytes), fingerprint);
    }
    return fingerprint;
}

}  // namespace plyline::data
