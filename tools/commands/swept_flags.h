// --sweep KEY=VALUE,VALUE: the settings that a script is to compare, and the flags that each stands for.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "commands/script.h"

namespace plyline {

// One value for each swept key.
using SweptSetting = std::map<std::string, std::string>;

// Every combination of the values. Without any list there is one setting, with no keys.
std::vector<SweptSetting> swept_settings(std::span<const std::string> lists);

// On one line, and different for different settings: lr=1e-3 net.hidden=64.
std::string setting_name(const SweptSetting& setting);

// The net with the values of the setting's keys net.OPTION after its colon.
std::string with_net_options(const std::string& net, const SweptSetting& setting);

// The script's flags with the setting's values in force. A key of train-step or batch-stream becomes the last
// of that tool's additional arguments. Throws UsageError for a key that the net's training does not have.
Options with_setting(const Script& script, const Options& options, const SweptSetting& setting);

}  // namespace plyline
