// Leela's part of chunk-stat: checks every record and describes the data.
#pragma once

#include <string>
#include <vector>

#include "core/log.h"
#include "data/data_report.h"

namespace plyline::leela {

data::DataReport survey_chunks(const std::vector<std::string>& paths, Log& log);

}  // namespace plyline::leela
