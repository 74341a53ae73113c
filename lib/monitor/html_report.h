// Runs and rankings side by side as one HTML page, which has no script and loads nothing.
#pragma once

#include <span>
#include <string>

#include "monitor/experiment.h"

namespace plyline::monitor {

std::string html_report(const std::string& title, std::span<const Snapshot> snapshots);

}  // namespace plyline::monitor
