// What leela-train leaves to the library when it trains on PGN. See script-flags(1).
#pragma once

#include <string>

#include "core/log.h"
#include "core/options.h"

namespace plyline {

// Whether a file, archive or folder holds PGN. False if it cannot be read, which its reader will report.
bool holds_pgn(const std::string& path);

// Prints the positions of the held-out games of Leela data, for net-eval. The options are "share" and
// "moves".
void list_held_out_positions(const std::string& data, const Options& options);

// Logs the accuracy of net-eval's answers to those, in the files "after" and perhaps "before", and writes it
// to the file "json".
void report_move_accuracy(const std::string& data, const Options& options, Log& log);

}  // namespace plyline
