// The command line of each tool that reads recipe files. Each is defined in the file of its name here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/command.h"

namespace plyline {

// Of the flags that mean the same in every tool.
inline constexpr uint64_t kDefaultSeed = 42;
inline constexpr size_t kMostThreads = 1024;
inline constexpr size_t kMostGamesInFlight = size_t{1} << 16;

Command batch_stream_command();
Command train_step_command();
Command self_play_command();
Command train_ctl_command();
Command run_watch_command();
Command run_report_command();
Command ckpt_export_command();
Command net_describe_command();
Command net_eval_command();
Command net_uci_command();
Command deal_match_command();

Command chunk_convert_command();
Command chunk_stat_command();

Command bench_threads_command();
// Those of its flags that are the learner's or the producer's own.
std::vector<Flag> benchmarked_flags();

std::vector<Command> all_commands();

}  // namespace plyline
