// The formats of training entries, each read from the front and in blocks.

#include <algorithm>

#include "core/checksum.h"
#include "core/error.h"
#include "data/format.h"
#include "fuzz/target.h"
#include "nnue/description/shape.h"
#include "nnue/sparse_rows.h"
#include "support/test_files.h"

namespace plyline::fuzz {
namespace {

using Samples = std::vector<data::Sample>;

// Blocks are checked less than entries are, and whatever passes must still index the weights.
class RowCheck {
public:
    explicit RowCheck(std::string_view net)
        : features_(*nnue::parse_shape(net).features),
          writer_(features_),
          payload_(payload_bytes(nnue::sparse_encoding(features_), data::kRunSamples)) {}

    void check(std::span<const data::Sample> run) {
        const nnue::WritableSparseBatch batch(payload_, data::kRunSamples, features_);
        const size_t count = writer_.write(run, batch, 0, [](const data::Sample& /*crowded*/) {});
        for (const uint16_t row : batch.features.first(count * nnue::kPerspectives * nnue::kMostPieces)) {
            require(row == nnue::kNoFeature || row < features_.rows(), "a piece's row exists");
        }
        for (size_t view = 0; features_.has_relations() && view < count * nnue::kPerspectives; ++view) {
            const nnue::RelationList list = batch.relations_of(view);
            for (size_t index = 0; index < list.size(); ++index) {
                require(list[index] < features_.relation_rows(), "a relation's row exists");
            }
        }
    }

private:
    nnue::FeatureSet features_;
    nnue::SparseRowWriter writer_;
    std::vector<std::byte> payload_;
};

// In two blocks, so that the second has to find its first record.
Samples samples_of_blocks(const data::Format& format, const std::string& path, data::SeeThreshold see) {
    static std::array checks = {RowCheck("sf12"), RowCheck("sf18"), RowCheck("sf-dev-2026-08")};
    const InputFile file(path);
    format.check_end(file);
    Samples samples;
    const uint64_t middle = (file.size() + 1) / 2;
    for (const data::Block block : {data::Block{0, middle}, data::Block{middle, file.size()}}) {
        format.read_block(file, block, see, [&](std::span<data::Sample> run) {
            for (RowCheck& rows : checks) {
                rows.check(run);
            }
            samples.insert(samples.end(), run.begin(), run.end());
            return true;
        });
    }
    return samples;
}

std::vector<data::Entry> entries_in(const data::Format& format, const std::string& path,
                                    size_t most = SIZE_MAX) {
    const std::unique_ptr<data::EntryReader> reader = format.open_reader(ByteReader(path));
    std::vector<data::Entry> entries;
    for (data::Entry entry; entries.size() < most && reader->read(entry);) {
        require(!entry.position.defect() && (entry.move.is_none() || entry.position.is_legal(entry.move)) &&
                    std::abs(entry.result) <= 1,
                "an entry is sound");
        entries.push_back(entry);
    }
    reader->notes();
    return entries;
}

void write_entries(const data::Format& format, std::span<const data::Entry> entries,
                   const std::string& path) {
    ByteWriter file(path);
    const std::unique_ptr<data::EntryWriter> writer = format.open_writer(file);
    for (const data::Entry& entry : entries) {
        writer->write(entry);
    }
    writer->finish();
    file.commit();
}

// To one format, which the input chooses.
void check_converted(std::span<const data::Entry> entries, size_t choice, const std::string& path) {
    const data::Format& format = data::all_formats()[choice % data::all_formats().size()];
    // chunk-convert refuses these before they reach the writer.
    const auto needs_chess960 = [](const data::Entry& entry) { return entry.position.needs_chess960(); };
    if (!format.has_chess960_castling && std::ranges::any_of(entries, needs_chess960)) {
        return;
    }
    if (format.open_writer != nullptr && succeeds([&] { write_entries(format, entries, path); })) {
        require(succeeds([&] { entries_in(format, path); }), "what we write, we read");
    }
}

void read_entry_file(const data::Format& format, const std::string& input) {
    const ScratchFolder folder;
    const std::string path = folder.write("data", input);
    ByteReader bytes(path);
    if (!succeeds([&] { data::input_format(bytes, nullptr); }) && input.empty()) {
        throw Error("it is empty");
    }
    const data::SeeThreshold see = input.size() % 8 < 4 ? data::SeeThreshold() : 0;
    std::optional<Samples> sampled;
    if (format.read_block && !bytes.is_compressed()) {
        succeeds([&] { sampled = samples_of_blocks(format, path, see); });
    }
    const std::vector<data::Entry> entries = entries_in(format, path);
    const auto sample_of = [&](const data::Entry& entry) { return make_judged_sample(entry, see); };
    require(!sampled || std::ranges::equal(*sampled, entries, {}, {}, sample_of),
            "blocks hold the same positions as the whole file");
    check_converted(entries, checksum(input), folder.path("converted"));
}

constexpr std::string_view kScoredGames =
    "[Result \"1-0\"]\n\n1. e4 {+0.31/9 0.1s} Nf6 {-0.40/9} 2. e5 {+M5/9} d5 {0.00/1} 3. exd6 {0.1/2} e6 "
    "{0.1/2} "
    "4. dxc7 {0.1/2} Be7 {0.1/2} 5. Nf3 {0.1/2} O-O {0.1/2} 6. cxb8=N {0.1/2} Rxb8 {0.1/2} 1-0\n\n"
    "[Result \"0-1\"]\n\n1. d4 {[%eval 0.2]} d5 {[%eval #-4]} 2. c4 {d=9, wv=0.3,} e6 {ev=1.5, d=2} 0-1\n\n"
    "[Result \"1-0\"]\n\n1. d4 {+0.00/1 0s} d5 {(d5) -1,20/9 1} 2. c4 {+1.30 9/12 5 7} e6 {[%emt 0:01] "
    "-#4/9} 3. e4 {[%eval 32765,9]} a6 {9:+0.25} 4. a3 {(+0.25)} b61-0\n";

// One for each form of the public text sets, with a position in the place of {0}.
constexpr std::array kTextSetSeeds = {
    "{0} 0 9 [0.5] 35\n",
    "{0} ce 32760; c9 \"1-0\"; hmvc 3;\n",
    "{0} 0 9,35,2\n{0} 0 9,-32760,1\n",
    "FEN;Evaluation;Move\n\"{0}\";#-3;\n",
    "{{\"fen\":\"{0}\",\"evals\":[{{\"pvs\":[{{\"cp\":21}}],\"depth\":22}}]}}\n",
    "{0}\t1/2-1/2\n"};

Seeds entry_seeds(const data::Format& format) {
    if (!format.open_writer) {
        return {std::string(kScoredGames)};
    }
    const ScratchFolder folder;
    const size_t count = format.has_chains ? 200 : 3;
    Seeds seeds;
    for (const char* form :
         std::span(kTextSetSeeds).first(format.name == "text" ? kTextSetSeeds.size() : 0)) {
        seeds.push_back(fmt::format(fmt::runtime(form), "4k3/8/8/8/4P3/8/8/4K2R b K -"));
    }
    for (const auto& entries : {entries_in(data::binpack_format(), own_data("games.binpack"), count),
                                entries_in(data::pgn_format(), folder.write("games.pgn", kScoredGames))}) {
        write_entries(format, entries, folder.path("seed"));
        seeds.push_back(file_contents(folder.path("seed")));
    }
    return seeds;
}

}  // namespace

Targets entry_targets() {
    Targets targets;
    for (const data::Format& format : data::all_formats()) {
        targets.push_back({fmt::format("entries-{}", format.name),
                           [&format](const std::string& input) { read_entry_file(format, input); },
                           [&format] { return entry_seeds(format); }});
    }
    return targets;
}

}  // namespace plyline::fuzz
