// The file in which distil keeps its stage and its clock, and how it divides its time.
#pragma once

#include <map>
#include <string>

#include "core/options.h"

namespace plyline::experiment {

// Each column by its name. Throws Error for any other file.
std::map<std::string, std::string> read_distil_progress(const std::string& path);

// `values` has each column.
void write_distil_progress(const std::string& path, const Options& values);

// The share of the time in which a teacher makes as many positions as its student can learn from in the rest.
// The speeds are in positions a second.
double balanced_data_share(double teacher_speed, double student_speed);

}  // namespace plyline::experiment
