// The flags that choose a teacher, its limits and the unit of its scores.
#pragma once

#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "datagen/teacher.h"

namespace plyline {

std::vector<Flag> teacher_flags();

// Loads the net. Without a flag for them, there are no limits.
datagen::TeacherSettings read_teacher_flags(const Options& options, Log& log);

// Sets the soft limit, and a hard one that only a search that has exploded reaches, unless there is one.
void set_soft_nodes(match::SearchLimits& limits, uint64_t nodes);

}  // namespace plyline
