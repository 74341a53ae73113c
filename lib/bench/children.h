// Work done in child processes, so that a measurement starts clean and may run out of memory alone.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <nlohmann/json.hpp>

#include "core/page_buffer.h"

namespace plyline::bench {

// Runs work(0) to work(count - 1) at once, each in a fork of this process, which must have no threads.
// Returns their answers, or nothing if one ran out of memory. Any other failure of theirs is thrown here.
// None outlives us.
std::optional<std::vector<nlohmann::json>> run_children(size_t count,
                                                        const std::function<nlohmann::json(size_t)>& work);

// Zeros that later children share with us. Pages cost nothing until they are touched.
std::unique_ptr<void, PageReleaser> allocate_shared(size_t bytes);

}  // namespace plyline::bench
