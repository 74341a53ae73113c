// A record in about a twentieth of its bytes, with nothing lost: the form that the shuffle buffer and a
// chunkpack hold. plyline-leela-data(5) has the layout.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/bytes.h"
#include "leela/batch.h"
#include "leela/data/short_term.h"

namespace plyline::leela {

// The entries of a policy that differ from its filler, by rising index.
struct SparsePolicy {
    size_t size = 0;
    std::array<uint16_t, kMostMoves> moves;
    std::array<float, kMostMoves> shares;
};

// Whether a value and a chance of a draw are in range, and so are no NaN.
bool is_outcome(float q, float d);

// A view. Its bytes know their own length.
class PackedRecord {
public:
    explicit PackedRecord(const std::byte* bytes) : bytes_(bytes) {}

    // Appends a record of the chunk to `packed`. Throws Error, naming `name` and the record, if it cannot be
    // trained on. The view lasts until `packed` changes.
    static PackedRecord pack(const Chunk& chunk, size_t index, const std::string& name,
                             std::vector<std::byte>& packed);

    // Adds to the last record of `packed`, which begins at `start`. Only write_sample() reads it, for a batch
    // that has that tensor, and no file holds it.
    static void add_short_term(ShortTerm value, size_t start, std::vector<std::byte>& packed);

    // The one at the front of bytes from a file, if it is whole and sound.
    static std::optional<PackedRecord> parse(std::span<const std::byte> bytes);

    const std::byte* address() const { return bytes_; }
    std::span<const std::byte> bytes() const { return {bytes_, header().bytes}; }
    RecordLayout layout() const { return {header().version}; }
    InputFormat format() const { return header().format; }
    const std::byte* tail_address() const { return bytes_ + sizeof(Header); }
    RecordTail tail() const { return RecordTail::load(tail_address(), layout()); }

    // Otherwise illegal moves look like moves that were never tried.
    bool knows_legal_moves() const { return header().filler != 0; }
    // Only entries that are 0 or more.
    SparsePolicy policy() const;
    // With bit 8 * rank + file for a square, which is not the order of a record.
    void history(std::span<uint64_t, kHistoryPlanes> planes) const;

    // Of the pieces as the side to move sees them.
    uint64_t position_key() const;

    // Appends the bytes that were packed.
    void unpack(std::vector<std::byte>& records) const;
    void write_sample(const WritableBatch& batch, size_t sample) const;

private:
    static constexpr size_t kListedMoveBytes = sizeof(uint16_t) + sizeof(uint32_t);

    struct Header {
        uint16_t bytes = 0;
        uint8_t version = 0;
        InputFormat format = InputFormat::classical;
        uint32_t filler = 0;  // The bits of every policy entry that is not listed.
        uint16_t moves = 0;
        // A bit for each plane that differs from the same plane of the ply after.
        std::array<uint8_t, kHistoryPlanes / 8> changed = {};
        uint8_t unused = 0;
    };

    Header header() const { return load_little<Header>(bytes_); }
    const std::byte* plane_changes() const { return bytes_ + sizeof(Header) + layout().tail_bytes(); }
    const std::byte* listed_moves() const {
        return bytes_ + header().bytes - header().moves * kListedMoveBytes;
    }
    template <typename Visit>
    void for_each_listed(const Visit& visit) const;
    std::optional<std::string_view> defect() const;

    const std::byte* bytes_;
};

}  // namespace plyline::leela
