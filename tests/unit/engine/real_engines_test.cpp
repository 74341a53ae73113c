// Holds the files and the inference to what real engines printed for seeded nets. See tests/data/README.md.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include <fmt/format.h>

#include "chess/varied_positions.h"
#include "core/checksum.h"
#include "engine/sample_nets.h"
#include "nnue/engine/fast_evaluator.h"
#include "nnue/engine/net_formats.h"
#include "support/test_files.h"

namespace plyline::nnue {
namespace {

struct RealEngine {
    const char* name;
    const char* net;
    uint64_t file_checksum;      // Of the file that it loaded.
    std::array<double, 4> pawn;  // A cubic in the material, highest power first. 0 if it prints the value.
};

// In the order of the table's columns.
constexpr std::array<RealEngine, 5> kRealEngines = {{
    {"sf16", "sf16", 0xABB9F43CCEC0B29B, {0, 0, 0, 328}},
    {"sf17.1", "sf17", 0x34E640289873D6D5, {-13.50030198, 40.92780883, -36.82753545, 386.83004070}},
    {"sf18", "sf18", 0x675E5C22BDA7B102, {-72.32565836, 185.93832038, -144.58862193, 416.44950446}},
    {"sf-dev-2026-08", "sf-dev-2026-08", 0x177AA808E160A5BE, {}},
    {"prelude", "chess768:hidden=1024,output-buckets=8", 0xEB4131BF04305DC1, {}},
}};

double pawn_of(const RealEngine& engine, const chess::Position& position) {
    constexpr std::array kWorths = {1, 3, 3, 5, 9};
    int material = 0;
    for (size_t type = 0; type < kWorths.size(); ++type) {
        material += kWorths[type] * chess::count(position.pieces(static_cast<chess::PieceType>(type)));
    }
    const double share = std::clamp(material, 17, 78) / 58.0;
    return std::accumulate(engine.pawn.begin(), engine.pawn.end(), 0.0,
                           [&](double sum, double coefficient) { return sum * share + coefficient; });
}

// The value itself, or hundredths of a pawn from White's side.
int64_t printed_by(const RealEngine& engine, const chess::Position& position, int32_t value) {
    const double pawn = pawn_of(engine, position);
    const int sign = position.side_to_move() == chess::Color::white ? 1 : -1;
    if (pawn == 0) {
        return value;
    }
    // Stockfish 16 leaves the rounding to its printing, which differs on halves.
    return engine.pawn.front() == 0 ? std::lround(100 * std::stod(fmt::format("{:.2f}", sign * value / pawn)))
                                    : std::lround(100 * sign * value / pawn);
}

std::vector<int64_t> stored_column(size_t column) {
    std::istringstream table(file_contents(own_data("nets/engines.tsv")));
    std::string heading;
    std::getline(table, heading);
    std::vector<int64_t> values;
    int64_t value = 0;
    for (size_t index = 0; table >> value; ++index) {
        if (index % kRealEngines.size() == column) {
            values.push_back(value);
        }
    }
    return values;
}

TEST(RealEngines, LoadedTheseFilesAndPrintedTheseValuesForAThousandPositions) {
    const std::vector<chess::Position> positions = chess::varied_positions(1000);
    for (size_t column = 0; column < kRealEngines.size(); ++column) {
        const RealEngine& engine = kRealEngines[column];
        const auto net = std::make_shared<const IntegerNet>(seeded_net(engine.net));
        EXPECT_EQ(checksum(file_bytes(*net)), engine.file_checksum) << engine.name;
        FastEvaluator evaluator(net);
        std::vector<int64_t> printed(positions.size());
        std::ranges::transform(positions, printed.begin(), [&](const chess::Position& position) {
            return printed_by(engine, position, evaluator.value(position));
        });
        EXPECT_EQ(printed, stored_column(column)) << engine.name;
    }
}

// Run by hand, to give the engines those files again. They go to the current folder.
TEST(RealEngines, DISABLED_CanBeGivenTheSeededNets) {
    save_net(seeded_net("sf-small"), "sf-small.net");
    for (const RealEngine& engine : kRealEngines) {
        const IntegerNet net = seeded_net(engine.net);
        save_net(net, fmt::format("{}.net", engine.name));
        EXPECT_TRUE(have_equal_integers(load_net(fmt::format("{}.net", engine.name), engine.net), net));
    }
}

}  // namespace
}  // namespace plyline::nnue
