// A chart as an SVG element, styled by the report's style sheet.
#pragma once

#include <string>
#include <string_view>

#include "monitor/chart.h"

namespace plyline::monitor {

// Anyone's text, made fit to stand between tags or in a quoted attribute.
std::string html_text(std::string_view text);

// The style sheet's class for a run's colour.
std::string colour_class(size_t run);

std::string svg_chart(const Chart& chart);

}  // namespace plyline::monitor
