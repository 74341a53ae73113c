// --shard I/N.
#pragma once

#include "core/log.h"
#include "core/options.h"
#include "core/shard.h"

namespace plyline {

// Without the flag, the rank that torchrun, mpirun or srun has given this process.
Shard choose_shard(const Options& options, Log& log);

}  // namespace plyline
