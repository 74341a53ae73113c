#include <cmath>

#include "leela_data/chunks.h"

namespace plyline::leela {
namespace {

// Each game's searches say 0 and no draw, but for the last, whose value is 0.6 with a draw in 0.3.
TEST(LeelaShortTerm, FadesBySixthsBackFromALaterSearchAndChangesSides) {
    constexpr int kPlies = 10;
    constexpr size_t kRootQ = 8280;
    constexpr size_t kRootD = 8288;
    const ScratchFolder games;
    for (int game = 0; game < 3; ++game) {
        std::string chunk = numbered_game(game, kPlies);
        set_float(chunk, kPlies - 1, kRootQ, 0.6F);
        set_float(chunk, kPlies - 1, kRootD, 0.3F);
        games.write(fmt::format("training.{}.gz", game), gzipped(chunk));
    }
    const ScratchFolder packed;
    convert_games({games.path()}, packed.path("games.chunkpack"));

    for (const std::string& data : {games.path(), packed.path("games.chunkpack")}) {
        TestStream stream({data},
                          {{"net", "leela:body=attention,value-heads=winner/st"}, {"skip-factor", "3"}});
        for (int turn = 0; turn < 3; ++turn) {
            const BatchView batch(stream.next_payload(), TestStream::kBatchSize, true);
            for (size_t sample = 0; sample < batch.size(); ++sample) {
                const int number = static_cast<int>(batch.plies_left[sample]);
                const int later = kPlies - 1 - number % 1000;
                EXPECT_NEAR(batch.short_term[2 * sample], 0.6 * std::pow(-5.0 / 6, later), 1e-6);
                EXPECT_NEAR(batch.short_term[2 * sample + 1], 0.3 * std::pow(5.0 / 6, later), 1e-6);
                EXPECT_EQ(batch.moves[sample * kMostMoves], number % 1858);
            }
        }
    }
}

}  // namespace
}  // namespace plyline::leela
