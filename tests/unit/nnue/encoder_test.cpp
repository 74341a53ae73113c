#include "nnue/encoder.h"

#include <map>
#include <ranges>
#include <set>

#include "chess/fen.h"
#include "core/checksum.h"
#include "data/format.h"
#include "nnue/description/shape.h"
#include "nnue/model/input_blocks.h"
#include "nnue/sparse_rows.h"
#include "support/captured_log.h"
#include "support/held_batches.h"

namespace plyline::nnue {
namespace {

constexpr const char* kByQueens =
    "akimbo-2025-02:queen-buckets=1,merged-kings=1,planes=by-type,output-buckets=our-queen + 2 * their-queen";
constexpr const char* kWithClock =
    "hobbes-2026-08:inputs=clock + threats + pieces,clock=2 5 9,l0c=i16,file=l0w l0c l0t l0b l1w l1b l2w l2b "
    "l3w l3b";

constexpr size_t kStoredPositions = 20032;

// How often each occurs: both perspectives' padded rows, then pieces, score and result.
using SampleTally = std::map<std::vector<int>, int>;

SampleTally tally_stored_games(const FeatureSet& features) {
    const auto reader = data::binpack_format().open_reader(ByteReader(own_data("games.binpack")));
    SampleTally tally;
    for (data::Entry entry; reader->read(entry);) {
        std::vector<int> sample;
        for (const chess::Color color :
             {entry.position.side_to_move(), opposite(entry.position.side_to_move())}) {
            std::array<uint16_t, kMostPieces> rows{};
            rows.fill(kNoFeature);
            active_rows(features, entry.position, color, rows);
            sample.insert(sample.end(), rows.begin(), rows.end());
        }
        sample.insert(sample.end(), {features.material_of(entry.position), entry.score, entry.result});
        ++tally[sample];
    }
    return tally;
}

void tally_batch(SampleTally& tally, std::span<const std::byte> payload, size_t samples) {
    const SparseBatch batch(payload, samples);
    for (size_t index = 0; index < samples; ++index) {
        const auto rows =
            batch.features.subspan(index * kPerspectives * kMostPieces, kPerspectives * kMostPieces);
        std::vector<int> sample(rows.begin(), rows.end());
        sample.insert(sample.end(), {batch.pieces[index], batch.scores[index], batch.results[index]});
        ++tally[sample];
    }
}

// Without their labels. A validation set has each position once.
size_t inputs_of(const SampleTally& tally) {
    std::set<std::vector<int>> inputs;
    for (const auto& [sample, count] : tally) {
        inputs.emplace(sample.begin(), sample.end() - 2);
    }
    return inputs.size();
}

TEST(Encoder, OnePassAndAFullValidationSetEachHoldEveryPositionsRows) {
    Options options;
    options.add("no-filters", "true");
    options.add("validation-share", "0");
    Log log;
    for (const char* net :
         {"sf12", "sf15.1", "chess768", "berserk-2025-06", kByQueens,
          "chess768:king-buckets=0/1/2/3/4/4/5/5/6/6/6/6/7/7/7/7/8/8/8/8/8/8/8/8/9/9/9/9/9/9/9/9"}) {
        const SampleTally expected = tally_stored_games(*parse_shape(net).features);
        const stream::StreamRequest request = {net, {own_data("games.binpack")}, kStoredPositions / 32};
        const auto generator = encoder().open(request, options, log);
        std::vector<std::byte> payload(payload_bytes(generator->header().encoding, request.batch_size));
        SampleTally streamed;
        for (int batch = 0; batch < 32; ++batch) {
            generator->fill(payload);
            tally_batch(streamed, payload, request.batch_size);
        }
        EXPECT_TRUE(streamed == expected) << net;

        SampleTally held_out;
        for (const auto& part :
             held_batches(encoder().read_validation_set(request, 1'000'000, options)).batches) {
            tally_batch(held_out, part.payload, part.samples);
        }
        EXPECT_TRUE(std::ranges::includes(expected | std::views::keys, held_out | std::views::keys)) << net;
        EXPECT_EQ(inputs_of(held_out), inputs_of(expected)) << net;
    }
}

// Each view's rows in rising order.
using RelationsByView = std::vector<std::vector<uint32_t>>;

RelationsByView encoded_relations(const FeatureSet& features, std::span<const data::Entry> entries) {
    std::vector<std::byte> payload(payload_bytes(sparse_encoding(features), entries.size()));
    const WritableSparseBatch batch(payload, entries.size(), features);
    std::vector<data::Sample> samples;
    std::ranges::transform(entries, std::back_inserter(samples), data::make_sample);
    const SparseRowWriter writer(features);
    for (size_t first = 0; first < samples.size(); first += data::kRunSamples) {
        writer.write(std::span(samples).subspan(first, std::min(data::kRunSamples, samples.size() - first)),
                     batch, first, {});
    }
    RelationsByView views(kPerspectives * entries.size());
    size_t padding = batch.relations.size();
    for (size_t view = 0; view < views.size(); ++view) {
        const RelationList list = batch.relations_of(view);
        for (size_t index = 0; index < list.size(); ++index) {
            views[view].push_back(list[index]);
        }
        std::ranges::sort(views[view]);
        padding -= list.size();
    }
    EXPECT_EQ(std::ranges::count(batch.relations, kNoFeature), padding);
    return views;
}

// The block that plyline-architecture(7) adds.
void list_open_files(const chess::Position& position, chess::Color perspective, uint32_t first_row,
                     std::vector<uint32_t>& rows) {
    const int flip = relation_flip(perspective, position.king(perspective)) & kFlipFiles;
    for (int file = 0; file < 8; ++file) {
        if ((position.pieces(chess::PieceType::pawn) & chess::file_squares(file)) == 0) {
            rows.push_back(first_row + (file ^ flip));
        }
    }
}
InputBlock open_file_block() {
    return {"Open_Files", 8, list_open_files};
}

TEST(InputBlocks, AreNumberedInTheOrderOfTheirList) {
    const chess::Position position = chess::parse_fen("4k3/8/8/8/8/8/P1PPP1PP/1K6 w - - 0 1");
    const auto rows_of = [&](std::vector<InputBlock> blocks) {
        return active_relations(with_relations({}, std::move(blocks)), position, chess::Color::white);
    };
    EXPECT_EQ(rows_of({open_file_block()}), (std::vector<uint32_t>{1, 5}));
    EXPECT_EQ(rows_of({pawn_pair_block(), open_file_block()}).back(), 4560 + 5);
    EXPECT_EQ(rows_of({open_file_block(), pawn_pair_block()}).back(),
              8 + rows_of({pawn_pair_block()}).back());
}

TEST(Encoder, RelationsAreThoseOfThePlainListingInGamesAndInCrowds) {
    std::vector<data::Entry> entries;
    const auto reader = data::binpack_format().open_reader(ByteReader(own_data("games.binpack")));
    for (data::Entry entry; entries.size() < 2000 && reader->read(entry);) {
        entries.push_back(entry);
    }
    for (const char* fen :
         {"7k/3pp3/3pp3/3pp3/3PP3/3PP3/3PP3/K7 w - - 0 1", "k7/8/2qrq3/2rQn3/2bnb3/8/8/7K w - - 0 1"}) {
        entries.push_back({.position = chess::parse_fen(fen)});
    }
    std::vector sets = {with_relations(feature_set(FeatureKind::chess768),
                                       {pawn_pair_block(), threat_block(kThreatsOf19), open_file_block()})};
    for (const char* net : {"sf18", "sf-dev-2026-08", "chess768:threats=1", "chess768:pawn-pairs=1",
                            "halogen-2026-07", "reckless-2026-08", kWithClock}) {
        sets.push_back(*parse_shape(net).features);
    }
    for (const FeatureSet& features : sets) {
        const RelationsByView views = encoded_relations(features, entries);
        for (size_t view = 0; view < views.size(); ++view) {
            const chess::Position& position = entries[view / 2].position;
            const chess::Color mover = position.side_to_move();
            std::vector<uint32_t> rows =
                active_relations(features, position, view % 2 == 0 ? mover : opposite(mover));
            std::ranges::sort(rows);
            ASSERT_EQ(views[view], rows) << features.name << " " << to_fen(position);
        }
    }
}

constexpr std::string_view kCrowdedLine =
    "kb6/1pppqq2/1pppqq2/1ppqq3/1PPQQ3/1PPPQQ2/1PPPQQ2/7K w - - 0 1 | 999 | 1.0\n";

TEST(Encoder, APositionWithMoreRelationsThanABatchHoldsIsLeftOutAndCounted) {
    constexpr size_t kSound = 300;
    std::string lines;
    for (size_t score = 0; score < kSound; ++score) {
        lines +=
            fmt::format("{} | {} | 0.5\n{}", chess::kStartFen, score, score % 100 == 0 ? kCrowdedLine : "");
    }
    const ScratchFolder folder;
    const stream::StreamRequest request = {"sf-dev-2026-08", {folder.write("games.txt", lines)}, kSound};
    const FeatureSet features = *parse_shape(request.net).features;
    const size_t start_relations =
        active_relations(features, chess::Position::start(), chess::Color::white).size();
    const auto expect_each_sound_one = [&](std::span<const std::byte> payload) {
        const SparseBatch batch(payload, kSound, features);
        std::vector<int> scores(batch.scores.begin(), batch.scores.end());
        std::ranges::sort(scores);
        for (size_t index = 0; index < kSound; ++index) {
            ASSERT_EQ(scores[index], index);
            ASSERT_EQ(batch.relations_of(2 * index).size(), start_relations);
        }
    };

    Options options;
    options.add("no-filters", "true");
    options.add("validation-share", "0");
    CapturedLog log;
    auto generator = encoder().open(request, options, log.log());
    std::vector<std::byte> payload(payload_bytes(generator->header().encoding, kSound));
    generator->fill(payload);
    expect_each_sound_one(payload);
    generator.reset();
    Log silent;
    std::vector<std::byte> by_threads(payload.size());
    encoder().open({request.net, request.files, kSound, request.seed, 3}, options, silent)->fill(by_threads);
    EXPECT_EQ(by_threads, payload);
    EXPECT_TRUE(log.says("leaving out the position kb6/"));
    EXPECT_TRUE(log.says("left out 3 positions"));

    const stream::ValidationSet set = held_batches(encoder().read_validation_set(request, 1000, options));
    ASSERT_EQ(set.batches.size(), 1);
    // The sound ones are all one position.
    ASSERT_EQ(set.batches.front().samples, 1);
    EXPECT_LT(SparseBatch(set.batches.front().payload, 1).scores[0], kSound);
}

TEST(Encoder, DataWithNoPositionThatFitsABatchIsRefused) {
    std::string lines;
    for (int copy = 0; copy < 1000; ++copy) {
        lines += kCrowdedLine;
    }
    const ScratchFolder folder;
    const stream::StreamRequest request = {"sf-dev-2026-08", {folder.write("games.txt", lines)}, 64};
    Options options;
    options.add("no-filters", "true");
    Log log;
    const auto generator = encoder().open(request, options, log);
    std::vector<std::byte> payload(payload_bytes(generator->header().encoding, request.batch_size));
    EXPECT_TRUE(fails_with([&] { generator->fill(payload); }, "positions in a row have more than 128"));
    EXPECT_TRUE(fails_with([&] { encoder().read_validation_set(request, 10, options); },
                           "every validation position"));
}

TEST(Encoder, BulletsSampleFileFallsIntoTheOutputBucketsThatAnotherDecoderCounted) {
    SKIP_WITHOUT_OUTSIDE_DATA();
    const Shape shape = parse_shape("chess768:output-buckets=8");
    std::vector<int> counts(shape.stacks);
    constexpr size_t kRecords = 16273;
    Options options;
    options.add("validation-share", "0");
    Log log;
    const auto generator =
        encoder().open({shape.name, {outside_data("bullet/batch.bf")}, kRecords}, options, log);
    std::vector<std::byte> payload(payload_bytes(generator->header().encoding, kRecords));
    generator->fill(payload);
    const SparseBatch batch(payload, kRecords);
    for (const uint8_t pieces : batch.pieces) {
        ++counts[shape.stack_of(pieces)];
    }
    const size_t active = batch.features.size() - std::ranges::count(batch.features, kNoFeature);
    EXPECT_EQ(counts, (std::vector{2045, 2745, 2368, 1996, 1813, 2009, 1997, 1300}));
    EXPECT_EQ(active, 2 * 263852);
}

TEST(Encoder, EachNetDefaultsToTheFiltersOfItsHomeTrainer) {
    Log log;
    const auto fingerprint = [&](const std::string& net, const std::string& filters) {
        Options options;
        options.add("filters", filters);
        options.add("shuffle-memory", "4M");
        return encoder().open({net, {own_data("games.binpack")}, 64}, options, log)->header().fingerprint;
    };
    const std::map<std::string, std::string> homes = {
        {"sf15.1", "sf-2022"}, {"sf16", "sf-2026"}, {"sf18", "sf-2026"}, {"chess768", "viriformat"}};
    for (const auto& [net, home] : homes) {
        EXPECT_EQ(fingerprint(net, "net"), fingerprint(net, home)) << net;
    }
    EXPECT_NE(fingerprint("sf16", "net"), fingerprint("sf16", "sf-2022"));
}

TEST(Encoder, ASeekGivesTheSameBytesWhateverThePayloadHeldBefore) {
    Log log;
    const stream::StreamRequest request = {"sf-dev-2026-08", {own_data("games.binpack")}, 333};
    const auto generator = encoder().open(request, {}, log);
    const auto seeker = encoder().open(request, {}, log);
    std::vector<std::byte> payload(payload_bytes(generator->header().encoding, request.batch_size));
    stream::Cursor cursor = generator->fill(payload);
    for (int batch = 0; batch < 8; ++batch) {
        seeker->seek(cursor);
        cursor = generator->fill(payload);
        std::vector<std::byte> found(payload.size(), std::byte{0xAB});
        EXPECT_TRUE(seeker->fill(found) == cursor);
        EXPECT_TRUE(found == payload);
    }
    EXPECT_EQ(cursor.batches, 9);
}

// A signature, recorded from this code. If it is meant to change, kSampleOrderVersion must go up too, or
// resumed runs would take the new stream for the old.
TEST(Encoder, TheDefaultStreamIsTheSameOnEveryMachineAndRelease) {
    Log log;
    const auto generator = encoder().open({"sf15.1", {own_data("games.binpack")}, 4096, 42}, {}, log);
    std::vector<std::byte> payload(payload_bytes(generator->header().encoding, 4096));
    const auto signature = [&] {
        const uint64_t fingerprint = generator->fill(payload).fingerprint;
        return fmt::format("{:016x} {:016x}", fingerprint, checksum(payload));
    };
    EXPECT_EQ(signature(), "9296d1c589cf0966 7f3ef3c1b8985892");
    // With no game held out, as the first release made it.
    generator->seek({*generator->header().data->whole_fingerprint});
    EXPECT_EQ(signature(), "d13d560b05c02fb5 b4463a1062111908");
}

TEST(Encoder, ASmallValidationSetIsTheSameForAnySeed) {
    const auto read = [](uint64_t seed) {
        return held_batches(
                   encoder().read_validation_set({"sf15.1", {own_data("games.binpack")}, 300, seed}, 500, {}))
            .batches;
    };
    const auto batches = read(1);
    ASSERT_EQ(batches.size(), 2);
    EXPECT_EQ(batches[1].samples, 200);
    EXPECT_TRUE(batches[1].payload == read(2)[1].payload);
}

}  // namespace
}  // namespace plyline::nnue
