#include "commands/match/match_outputs.h"

#include "chess/epd.h"
#include "commands/output_guard.h"
#include "core/line_reader.h"
#include "core/same_file.h"
#include "match/engine_files.h"
#include "match/program.h"

namespace plyline::match {
namespace {

bool holds_epd(const std::string& path) {
    chess::parse_epd(LineReader(path).next().value_or(""));
    return true;
}

}  // namespace

void check_outputs(const MatchSettings& settings, const std::string& config_file) {
    std::vector<std::string> taken = {settings.openings.file};
    for (const EngineSettings& engine : settings.engines) {
        taken.insert(taken.end(), {find_program(engine).path, engine.polyglot_book});
        for (const OptionValue& option : engine.options) {
            taken.push_back(names_net(option) ? path_for(engine, option.value).string() : "");
        }
    }
    std::erase(taken, "");
    const auto check = [&](const std::string& output) {
        if (!output.empty()) {
            check_may_write(output);
            refuse_to_replace(taken, output, "another file of this match");
        }
    };
    for (const std::string& output : {settings.pgn.file, settings.epd_file, config_file}) {
        check(output);
        if (!output.empty()) {
            taken.push_back(output);
        }
    }
    // These may share a file.
    check(settings.log.file);
    for (const EngineSettings& engine : settings.engines) {
        check(engine.stderr_file);
    }
    if (!settings.epd_file.empty() && settings.epd_file != "/dev/stdout") {
        check_may_replace(settings.epd_file, {"EPD", holds_epd});
    }
}

}  // namespace plyline::match
