#include "monitor/tune_view.h"

#include <fmt/format.h>

#include "tune/result_text.h"

namespace plyline::monitor {

std::string_view TuneView::phase() const {
    if (state.is_finished()) {
        return "finished";
    }
    return is_running ? "tuning" : "stopped";
}

std::string TuneView::summary() const {
    return fmt::format("{}, {}", phase(), progress_text(state, is_running));
}

double moved_in_c_end(const tune::Parameter& parameter, double value) {
    return parameter.c_end > 0 ? (value - parameter.start) / parameter.c_end : 0;
}

std::string parameter_figure(double value) {
    return fmt::format("{:.6g}", value);
}

}  // namespace plyline::monitor
