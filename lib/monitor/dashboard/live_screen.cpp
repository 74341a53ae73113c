#include "monitor/dashboard/live_screen.h"

#include <algorithm>
#include <future>

#include <ftxui/component/component.hpp>
#include <ftxui/component/loop.hpp>
#include <ftxui/component/screen_interactive.hpp>

#include "core/signals.h"
#include "monitor/dashboard/dashboard.h"
#include "stream/waiting.h"

namespace plyline::monitor {
namespace {

constexpr std::chrono::milliseconds kKeyLatency(40);
constexpr size_t kRowsPerPage = 5;

// Whether the key selects a parameter.
bool apply_tune_key(const ftxui::Event& key, size_t parameters, size_t& selected) {
    using ftxui::Event;
    selected = std::min(selected, parameters - 1);
    if (key == Event::ArrowRight || key == Event::Tab) {
        selected = (selected + 1) % parameters;
    } else if (key == Event::ArrowLeft || key == Event::TabReverse) {
        selected = (selected + parameters - 1) % parameters;
    } else if (key == Event::PageDown) {
        selected = std::min(selected + kRowsPerPage, parameters - 1);
    } else if (key == Event::PageUp) {
        selected -= std::min(selected, kRowsPerPage);
    } else {
        return false;
    }
    return true;
}

// Whether the key means anything.
bool apply_key(const ftxui::Event& key, const Snapshot& snapshot, Selection& selection) {
    using ftxui::Event;
    const TuneView* tune = selected_tune(snapshot, selection);
    if (tune && apply_tune_key(key, tune->state.values.size(), selection.parameter)) {
        return true;
    }
    const size_t runs = std::max<size_t>(snapshot.runs.size() + snapshot.tunes.size(), 1);
    if (key == Event::ArrowDown || key == Event::j) {
        selection.run = (selection.run + 1) % runs;
    } else if (key == Event::ArrowUp || key == Event::k) {
        selection.run = (selection.run + runs - 1) % runs;
    } else if (key == Event::ArrowRight || key == Event::Tab) {
        selection.chart = (selection.chart + 1) % kChartKinds.size();
    } else if (key == Event::ArrowLeft || key == Event::TabReverse) {
        selection.chart = (selection.chart + kChartKinds.size() - 1) % kChartKinds.size();
    } else if (key == Event::PageDown) {
        selection.first_rank +=
            selection.first_rank + kRowsPerPage < snapshot.ranking.size() ? kRowsPerPage : 0;
    } else if (key == Event::PageUp) {
        selection.first_rank -= std::min(selection.first_rank, kRowsPerPage);
    } else {
        return false;
    }
    return true;
}

}  // namespace

void show_dashboard(Watcher& watcher, double interval_seconds) {
    using namespace ftxui;
    View view = watcher.look();
    Selection selection;
    // Files are read on another thread, so that a slow disk or trainer does not hold up the keys. It is
    // awaited only once the terminal has been restored.
    std::future<View> next_view;

    ScreenInteractive screen = ScreenInteractive::Fullscreen();
    screen.TrackMouse(false);
    const Component drawing = Renderer([&] {
        const Dimensions size = Terminal::Size();
        return dashboard(view, selection, size.dimx, size.dimy);
    });
    Loop loop(&screen, CatchEvent(drawing, [&](const Event& event) {
        if (event == Event::q || event == Event::Escape) {
            screen.Exit();
        }
        return apply_key(event, view.snapshot, selection);
    }));
    // After the loop has set its own handlers, which would hide the signal from our exit status.
    watch_stop_signals();

    Stopwatch since_look;
    while (!loop.HasQuitted()) {
        if (!next_view.valid() && since_look.seconds() >= interval_seconds) {
            since_look.restart();
            next_view = std::async(std::launch::async, [&] { return watcher.look(); });
        }
        if (next_view.valid() && next_view.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
            view = next_view.get();
            screen.PostEvent(Event::Custom);
        }
        loop.RunOnce();
        stream::pause_for(kKeyLatency);
        throw_if_stopped();
    }
}

}  // namespace plyline::monitor
