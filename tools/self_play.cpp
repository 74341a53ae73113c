// self-play: plays games with the trainer's newest weights and sends them as batches.
#include "commands/commands.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/signals.h"
#include "core/text.h"
#include "families/families.h"
#include "families/learners/back_ends.h"
#include "selfplay/actor_loop.h"
#include "train/loop/train_settings.h"

namespace plyline {
namespace {

constexpr double kDefaultPatienceSeconds = 30;
constexpr double kLongestPatienceSeconds = 365 * 24 * 3600;

selfplay::ActorSettings parse_settings(const Options& options) {
    if (!options.operands().empty()) {
        throw UsageError("unexpected {}: the run is named by --to", quote(options.operands().front()));
    }
    const std::chrono::duration<double> patience(
        std::min(options.seconds("patience").value_or(kDefaultPatienceSeconds), kLongestPatienceSeconds));
    return {.run = options.required_text("to"),
            .patience = std::chrono::ceil<std::chrono::milliseconds>(patience),
            .games = options.count("games", 1, kMostGamesInFlight),
            .threads = options.count("threads", 1, kMostThreads).value_or(1),
            .device = options.given("device") ? train::parse_device(options) : "cpu",
            .batches = options.count("batches")};
}

int self_play(Options& options, Log& log) {
    watch_stop_signals();
    const selfplay::ActorSettings settings = parse_settings(options);
    std::optional<stream::TrainerLink> trainer = selfplay::join_learner(settings, log);
    if (trainer) {
        const Family& family = family_of(trainer->net);
        if (!family.game) {
            throw UsageError("{} trains {}, which learns from data files; batch-stream sends those",
                             settings.run, trainer->net);
        }
        selfplay::run_actor(settings, *trainer, {*family.catalogue, *family.game, make_actor}, options, log);
    }
    throw_if_stopped();
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::self_play_command(), argc, argv, plyline::self_play);
}
