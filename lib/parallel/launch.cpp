#include "parallel/launch.h"

#include <cstdlib>

#include "core/bytes.h"
#include "core/error.h"
#include "core/ranged_number.h"
#include "core/text.h"

namespace plyline::parallel {
namespace {

struct LauncherVariables {
    const char* rank;
    const char* ranks;
    const char* local_rank;
    const char* local_ranks;
};

// The innermost first: torchrun may run under mpirun, and either under Slurm.
constexpr LauncherVariables kTorchrun = {"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"};
constexpr LauncherVariables kOpenMpi = {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
                                        "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"};
constexpr LauncherVariables kMpich = {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"};
// SLURM_NTASKS would not do, since the batch script itself has it.
constexpr LauncherVariables kSrun = {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", nullptr};

std::optional<size_t> environment_count(const char* name, size_t least, size_t most) {
    const std::optional<std::string> text = name ? environment_text(name) : std::nullopt;
    if (!text) {
        return std::nullopt;
    }
    const std::optional<uint64_t> count = parse_in_range<uint64_t>(*text, least, most);
    if (!count) {
        throw UsageError("the variable {} is {}, not a number from {} to {}; WORLD_SIZE=1 runs without ranks",
                         name, quote(*text), least, most);
    }
    return count;
}

bool is_launched_by(const LauncherVariables& names) {
    return environment_text(names.rank) && environment_text(names.ranks);
}

Launch launch_by(const LauncherVariables& names) {
    const size_t ranks = *environment_count(names.ranks, 1, kMostRanks);
    return {.rank = *environment_count(names.rank, 0, ranks - 1),
            .ranks = ranks,
            .local_rank = environment_count(names.local_rank, 0, ranks - 1),
            .local_ranks = environment_count(names.local_ranks, 1, ranks),
            .source = fmt::format("{} and {}", names.rank, names.ranks)};
}

}  // namespace

std::optional<std::string> environment_text(const char* name) {
    const char* text = std::getenv(name);
    return text && *text != '\0' ? std::optional<std::string>(text) : std::nullopt;
}

Launch read_launch() {
    if (environment_text(kTorchrun.ranks) == "1") {
        return {};
    }
    for (const LauncherVariables& names : {kTorchrun, kOpenMpi}) {
        if (is_launched_by(names)) {
            return launch_by(names);
        }
    }
    // srun sets PMI_RANK too, but then only its own variables give the local rank.
    if (is_launched_by(kMpich) && environment_text(kMpich.local_rank)) {
        return launch_by(kMpich);
    }
    // Under "srun --pty" the user's shell is the only task that runs anything.
    if (!is_launched_by(kSrun) || environment_text("SLURM_PTY_PORT")) {
        return {};
    }
    Launch launch = launch_by(kSrun);
    if (const auto machines = environment_count("SLURM_STEP_NUM_NODES", 1, launch.ranks)) {
        launch.local_ranks = divide_up(launch.ranks, *machines);
    }
    return launch;
}

}  // namespace plyline::parallel
