// SIGINT, SIGTERM and SIGHUP as a request to stop, for tools that have work to save first.
#pragma once

namespace plyline {

// From now on those signals are only recorded, and reads and writes that wait throw Interrupted.
// A SIGHUP that was being ignored, as under nohup, stays ignored.
void watch_stop_signals();

// The first such signal that arrived, or 0.
int stop_signal();

void throw_if_stopped();

// For poll(): readable once a signal has arrived. -1, which poll() ignores, until they are watched.
int stop_descriptor();

}  // namespace plyline
