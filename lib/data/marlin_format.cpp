// marlinformat: 32 bytes for each position, as it was played.

#include "data/fixed_records.h"
#include "data/marlin_record.h"
#include "data/white_view.h"

namespace plyline::data {
namespace {

class MarlinWriter final : public EntryWriter {
public:
    explicit MarlinWriter(ByteWriter& file) : file_(file) {}

    bool write(const Entry& entry) override {
        const std::optional<Entry> fitted = fitter_.fit(entry);
        if (fitted) {
            file_.write(MarlinCodec::record(*fitted));
        }
        return fitted.has_value();
    }

    std::vector<std::string> losses() const override { return fitter_.losses(); }

private:
    ByteWriter& file_;
    WhiteViewFitter fitter_{{.format = MarlinCodec::kName}};
};

// The second record tells it from viriformat.
bool starts_as_marlin(std::span<const std::byte> start) {
    return MarlinCodec::starts_with_record(start) &&
           (start.size() == MarlinCodec::kRecordBytes ||
            MarlinCodec::starts_with_record(start.subspan(MarlinCodec::kRecordBytes)));
}

}  // namespace

Format marlin_format() {
    Format format = FixedRecordReader<MarlinCodec>::format();
    format.extensions = {".marlin", ".marlinformat", ".data", ".bin"};
    format.detail = Detail::plies;
    format.has_chess960_castling = true;
    format.recognises = starts_as_marlin;
    format.open_writer = make_writer<MarlinWriter>;
    return format;
}

}  // namespace plyline::data
