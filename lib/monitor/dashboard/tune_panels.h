// The part of run-watch's screen that shows a tune.
#pragma once

#include <ftxui/dom/elements.hpp>

#include "monitor/tune_view.h"

namespace plyline::monitor {

// Its progress, its parameters, and the path of the one that is selected.
ftxui::Element tune_panels(const TuneView& tune, size_t selected, int width, int height);

}  // namespace plyline::monitor
