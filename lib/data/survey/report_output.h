// A report on data, written out for people and for programs.
#pragma once

#include <string>

#include "data/data_report.h"

namespace plyline::data {

// The figures and histograms alone.
std::string report_as_text(const DataReport& report);

std::string report_as_json(const DataReport& report);

}  // namespace plyline::data
