// The dashboard on the terminal, redrawn as the experiment moves on and as keys are pressed.
#pragma once

#include "monitor/watcher.h"

namespace plyline::monitor {

// Returns when the user quits, and throws Interrupted after a stop signal. Either way the terminal is
// restored.
void show_dashboard(Watcher& watcher, double interval_seconds);

}  // namespace plyline::monitor
