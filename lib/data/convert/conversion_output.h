// One output of a conversion, with its tallies.
#pragma once

#include "data/conversion_report.h"
#include "data/format.h"

namespace plyline::data {

class ConversionOutput {
public:
    // `file` is a path, or InMemory.
    template <typename File>
    ConversionOutput(const File& file, const Format& format, bool drops_chess960_castling)
        : format_(format),
          drops_chess960_castling_(drops_chess960_castling),
          file_(file),
          writer_(format_.open_writer(file_)),
          tally_{file_.name(), std::string(format_.name)} {}

    // `format` is a name, or empty to go by the path.
    ConversionOutput(const std::string& path, const std::string& format, bool drops_chess960_castling)
        : ConversionOutput(path, output_format(path, find_format(format)), drops_chess960_castling) {}

    const Format& format() const { return format_; }
    const ConvertedFile& tally() const { return tally_; }

    // False if it was left out. Throws Error with the bare cause if the format cannot hold it.
    bool write(const Entry& entry);

    // Completes the file, which does not appear yet. Returns what was lost, a sentence each.
    std::vector<std::string> finish();
    void commit() { file_.commit(); }
    std::vector<std::byte> take_bytes() { return file_.take_bytes(); }

private:
    bool write_fitted(const Entry& entry);

    const Format& format_;
    bool drops_chess960_castling_;
    ByteWriter file_;
    std::unique_ptr<EntryWriter> writer_;
    ConvertedFile tally_;
    uint64_t dropped_rights_ = 0;
    uint64_t dropped_castlings_ = 0;
    uint64_t lone_labels_ = 0;
    Entry last_;
};

}  // namespace plyline::data
