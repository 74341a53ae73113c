// deal-match: plays DouDizhu players against each other on duplicate deals.
#include <algorithm>

#include "commands/commands.h"
#include "commands/output_kinds.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/numbers.h"
#include "core/output_file.h"
#include "core/same_file.h"
#include "core/signals.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "doudizhu/match_report.h"
#include "doudizhu/rule_player.h"
#include "douzero/parameters.h"
#include "douzero/torch/reference.h"
#include "douzero/tuned/tuned_nets.h"
#include "families/net_files.h"
#include "train/loop/train_settings.h"
#include "train/torch/device.h"

namespace plyline {
namespace {

constexpr size_t kDealsAtOnce = 1024;

struct MatchSettings {
    uint64_t deals = 0;
    uint64_t seed = 0;
    bool is_gauntlet = false;
    std::optional<std::string> pgn;
    size_t threads = 1;
    std::string device;
    bool wants_json = false;
};

struct Entrant {
    std::string name;
    std::unique_ptr<doudizhu::Player> player;
};

MatchSettings parse_settings(const Options& options) {
    if (options.operands().size() < 2) {
        throw UsageError("name two players or more: runs, checkpoints, DouZero's files, random or rules");
    }
    MatchSettings settings = {
        .deals = options.count("deals", 2).value_or(10'000),
        .seed = options.count("seed").value_or(kDefaultSeed),
        .is_gauntlet = options.is_on("gauntlet"),
        .pgn = options.text("pgn"),
        .threads = options.count("threads", 1, kMostThreads).value_or(available_cores()),
        .device = train::resolve_device(train::parse_device(options)),
        .wants_json = options.is_on("json")};
    if (settings.pgn == "-" && settings.wants_json) {
        throw UsageError("only one of the games and the JSON can go to standard output");
    }
    return settings;
}

std::unique_ptr<doudizhu::Player> load_player(const std::string& source, const MatchSettings& settings,
                                              Log& log) {
    if (source == "random") {
        return doudizhu::make_random_player();
    }
    if (source == "rules") {
        return doudizhu::make_rule_player();
    }
    const train::FoundWeights found = find_weights({.path = source}, log);
    if (found.weights.net != douzero::kNetName) {
        throw Error("{}: holds the net {}, which does not play DouDizhu", found.file, found.weights.net);
    }
    // In float32, as DouZero's evaluator computes them.
    douzero::SeatNets nets =
        settings.device == "cpu"
            ? douzero::tuned::make_nets({kernels::Precision::float32, settings.threads})
            : douzero::make_reference_nets(settings.device, settings.threads, train::Precision::float32);
    douzero::load_weights(found.weights, nets);
    log.info("{}: {}", found.file, nets.front()->description());
    return std::make_unique<douzero::GreedyPlayer>(std::move(nets));
}

// An operand that is a path stays whole, even if it holds a "=".
std::vector<Entrant> load_entrants(std::span<const std::string> operands, const MatchSettings& settings,
                                   Log& log) {
    std::vector<Entrant> entrants;
    for (const std::string& operand : operands) {
        const size_t sign = path_exists(operand) ? std::string::npos : operand.find('=');
        const std::string name = operand.substr(0, sign);
        const std::string source = sign == std::string::npos ? operand : operand.substr(sign + 1);
        if (name.empty() || source.empty()) {
            throw UsageError("{} is not PLAYER or NAME=PLAYER", quote(operand));
        }
        if (settings.pgn && std::ranges::count(entrants, name, &Entrant::name) > 0) {
            throw UsageError("two players are called {}; tell them apart as NAME=PLAYER", quote(name));
        }
        refuse_to_replace({&source, 1}, settings.pgn.value_or(""), "a player");
        entrants.push_back({name, load_player(source, settings, log)});
    }
    return entrants;
}

doudizhu::Pairing play_pairing(const Entrant& first, const Entrant& second, const MatchSettings& settings,
                               std::optional<OutputFile>& pgn, Log& log) {
    doudizhu::Pairing pairing = {first.name, second.name};
    for (uint64_t deal = 0; deal < settings.deals;) {
        throw_if_stopped();
        const size_t deals = std::min<uint64_t>(kDealsAtOnce, settings.deals - deal);
        for (const doudizhu::DealOutcomes& outcomes :
             doudizhu::play_duplicate(*first.player, *second.player, settings.seed, deal, deals)) {
            pairing.score.add(outcomes);
            if (pgn) {
                pgn->write(doudizhu::deal_as_pgn(pairing, deal, outcomes));
            }
            ++deal;
        }
        log.progress(fmt::format("{} against {}: {} deals", first.name, second.name, format_count(deal)),
                     static_cast<double>(deal) / static_cast<double>(settings.deals));
    }
    return pairing;
}

int play_matches(Options& options, Log& log) {
    watch_stop_signals();
    const MatchSettings settings = parse_settings(options);
    const std::vector<Entrant> entrants = load_entrants(options.operands(), settings, log);
    std::optional<OutputFile> pgn;
    if (settings.pgn) {
        check_may_replace(*settings.pgn, deal_games_kind());
        pgn.emplace(*settings.pgn);
    }
    std::vector<doudizhu::Pairing> pairings;
    for (size_t first = 0; first < (settings.is_gauntlet ? 1 : entrants.size()); ++first) {
        for (size_t second = first + 1; second < entrants.size(); ++second) {
            pairings.push_back(play_pairing(entrants[first], entrants[second], settings, pgn, log));
        }
    }
    if (pgn) {
        pgn->commit();
    }
    if (settings.pgn != "-") {
        print_output(settings.wants_json ? doudizhu::report_json(pairings, settings.deals, settings.seed)
                                         : doudizhu::report_table(pairings, settings.deals));
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::deal_match_command(), argc, argv, plyline::play_matches);
}
