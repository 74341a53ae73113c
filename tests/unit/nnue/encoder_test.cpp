#include "nnue/encoder.h"

#include <map>

#include "core/checksum.h"
#include "data/format.h"
#include "nnue/feature_index.h"
#include "nnue/shape.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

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
        sample.insert(sample.end(), {chess::count(entry.position.occupied()), entry.score, entry.result});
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

TEST(Encoder, OnePassAndAFullValidationSetEachHoldEveryPositionsRows) {
    Options options;
    options.add("no-filters", "true");
    Log log;
    for (const char* net : {"sf12", "sf15.1", "chess768"}) {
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
        for (const auto& part : encoder().read_validation_set(request, 1'000'000).batches) {
            tally_batch(held_out, part.payload, part.samples);
        }
        EXPECT_TRUE(held_out == expected) << net;
    }
}

TEST(Encoder, ASeekGivesTheSameBytesWhateverThePayloadHeldBefore) {
    Log log;
    const stream::StreamRequest request = {"sf15.1", {own_data("games.binpack")}, 333};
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
    const uint64_t fingerprint = generator->fill(payload).fingerprint;
    EXPECT_EQ(fmt::format("{:016x} {:016x}", fingerprint, checksum(payload)),
              "d13d560b05c02fb5 b4463a1062111908");
}

TEST(Encoder, ASmallValidationSetIsTheSameForAnySeed) {
    const auto read = [](uint64_t seed) {
        return encoder().read_validation_set({"sf15.1", {own_data("games.binpack")}, 300, seed}, 500).batches;
    };
    const auto batches = read(1);
    ASSERT_EQ(batches.size(), 2);
    EXPECT_EQ(batches[1].samples, 200);
    EXPECT_TRUE(batches[1].payload == read(2)[1].payload);
}

}  // namespace
}  // namespace plyline::nnue
