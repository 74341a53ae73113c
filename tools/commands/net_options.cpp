#include "commands/net_options.h"

#include "commands/commands.h"
#include "core/device_name.h"
#include "core/text.h"

namespace plyline {

std::vector<Flag> with_net_option_flags(std::vector<Flag> flags) {
    flags.insert(flags.end(),
                 {{"history-fill", "MODE",
                   "What a Leela net sees before the first position: no, always or fen_only (default)."},
                  {"device", "NAME", "Where a Leela net runs: cpu (the default), auto or cuda:N."},
                  {"policy-head", "NAME", "Of a Leela net that has several (default vanilla)."},
                  {"value-head", "NAME", "Of a Leela net that has several (default winner)."}});
    return flags;
}

search::NetOptions read_net_options(const Options& options, size_t default_threads) {
    search::NetOptions asked;
    asked.history_fill =
        options.choice("history-fill", search::history_fill_names).value_or(asked.history_fill);
    asked.threads = options.count("threads", 1, kMostThreads).value_or(default_threads);
    const std::optional<std::string> device =
        parse_device_name(options.text("device").value_or(asked.device));
    if (!device) {
        options.refuse("device", std::string(kDeviceNames));
    }
    asked.device = *device;
    asked.policy_head = to_lower(options.text("policy-head").value_or(asked.policy_head));
    asked.value_head = to_lower(options.text("value-head").value_or(asked.value_head));
    return asked;
}

}  // namespace plyline
