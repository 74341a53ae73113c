// A part of the screen, with a border and a title.
#pragma once

#include <string>

#include <ftxui/dom/elements.hpp>

#include "monitor/chart.h"

namespace plyline::monitor {

// A panel's border, and a blank on each side within it.
inline constexpr int kPanelColumns = 4;
inline constexpr int kPanelRows = 2;
inline constexpr int kLeastChartRows = 12;  // For a second chart below the first.

ftxui::Element panel(const std::string& title, ftxui::Element content, int width, int height);
ftxui::Element panel_of_lines(const std::string& title, ftxui::Elements lines, int width);

// The series `on_top` is drawn over the others.
ftxui::Element chart_panel(const Chart& chart, size_t on_top, int width, int height);

}  // namespace plyline::monitor
