// The flags that choose a teacher, its limits and the unit of its scores.
#pragma once

#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "datagen/teacher.h"
#include "families/net_files.h"

namespace plyline {

// Those that a teacher with a policy takes too, and the others.
std::vector<Flag> teacher_net_flags();
std::vector<Flag> teacher_score_flags();

// The file of --teacher.
ChessNetFile open_teacher(const Options& options, Log& log);

// Loads the net. Throws UsageError if it has no policy.
datagen::TeacherSettings read_policy_teacher(const Options& options, Log& log);

// Loads the net. Without a flag for them, there are no limits.
datagen::TeacherSettings read_teacher_flags(const Options& options, Log& log);

// Sets the soft limit, and a hard one that only a search that has exploded reaches, unless there is one.
void set_soft_nodes(match::SearchLimits& limits, uint64_t nodes);

}  // namespace plyline
