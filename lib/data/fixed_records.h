// Reading for any headerless format whose records all have one size.
#pragma once

#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"
#include "data/cut_short.h"
#include "data/format.h"
#include "data/read_buffer.h"

namespace plyline::data {

// `Codec` has kName, kRecordBytes, and entry() and read_sample() of a record, which throw the bare cause.
template <typename Codec>
class FixedRecordReader final : public EntryReader {
public:
    // The format, but for what differs from one to the next.
    static Format format() {
        return {.name = Codec::kName,
                .recognises = recognises,
                .open_reader = make_reader<FixedRecordReader>,
                .check_end = check_end,
                .read_block = read_block};
    }

    explicit FixedRecordReader(ByteReader bytes) : buffer_(std::move(bytes)) {}

    bool read(Entry& entry) override {
        const std::span<const std::byte> record = buffer_.peek(kBytes);
        if (record.size() < kBytes) {
            note_cut(buffer_.name(), buffer_.offset() + record.size(), buffer_.cut());
            return false;
        }
        try {
            entry = Codec::entry(record.data());
        } catch (const Error& cause) {
            refuse_record(buffer_, cause);
        }
        buffer_.skip(kBytes);
        return true;
    }

    std::vector<std::string> notes() const override { return buffer_.cut().notes(); }

    static uint64_t read_block(const InputFile& file, Block block, SeeThreshold see, const SampleSink& sink) {
        const uint64_t begin = round_up(block.begin, kBytes);
        const uint64_t end = std::min(round_up(block.end, kBytes), file.size() / kBytes * kBytes);
        ReadBuffer buffer(file, begin);
        std::array<Sample, kRunSamples> run;
        for (bool is_wanted = true; is_wanted && buffer.offset() < end;) {
            const std::span<const std::byte> records =
                buffer.peek(std::min(run.size() * kBytes, end - buffer.offset()));
            size_t count = 0;
            try {
                for (; count < records.size() / kBytes; ++count) {
                    Codec::read_sample(&records[count * kBytes], run[count]);
                }
            } catch (const Error& cause) {
                buffer.skip(count * kBytes);
                refuse_record(buffer, cause);
            }
            if (see) {
                judge_exchanges(records, std::span(run).first(count), *see);
            }
            buffer.skip(records.size());
            is_wanted = sink(std::span(run).first(count));
        }
        return buffer.offset() - begin;
    }

private:
    static constexpr size_t kBytes = Codec::kRecordBytes;

    static void judge_exchanges(std::span<const std::byte> records, std::span<Sample> run, int threshold) {
        // Copied samples have no entries, and were judged as they were copied.
        if constexpr (requires { Codec::entry(records.data()); }) {
            for (size_t index = 0; index < run.size(); ++index) {
                if (run[index].is_tactical()) {
                    run[index] = make_judged_sample(Codec::entry(&records[index * kBytes]), threshold);
                }
            }
        }
    }

    static bool recognises(std::span<const std::byte> start) {
        if (start.size() < kBytes) {
            return false;
        }
        try {
            Codec::entry(start.data());
            return true;
        } catch (const Error&) {
            return false;
        }
    }

    static void note_cut(const std::string& name, uint64_t size, CutShort& cut) {
        if (size % kBytes != 0) {
            cut.note(name, "record " + format_count(size / kBytes + 1), size >= kBytes);
        }
    }

    static std::string check_end(const InputFile& file) {
        CutShort cut;
        note_cut(file.name(), file.size(), cut);
        return cut.warning();
    }

    [[noreturn]] static void refuse_record(const ReadBuffer& buffer, const Error& cause) {
        throw Error("{}: record {}: damaged, or not {}: {}", buffer.name(),
                    format_count(buffer.offset() / kBytes + 1), Codec::kName, cause.what());
    }

    ReadBuffer buffer_;
};

}  // namespace plyline::data
