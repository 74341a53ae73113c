#include "commands/match/engine_list.h"

#include <cstdlib>
#include <map>

#include "commands/match/json_file.h"
#include "core/collect.h"
#include "core/file_system.h"
#include "core/text.h"

namespace plyline::match {
namespace {

using EngineList = std::map<std::string, std::vector<FlagValue>>;

std::vector<FlagValue> keys_of_entry(const nlohmann::json& entry) {
    constexpr std::array<std::pair<const char*, const char*>, 10> kKeys = {{{"name", "name"},
                                                                            {"command", "cmd"},
                                                                            {"workingDirectory", "dir"},
                                                                            {"stderrFile", "stderr"},
                                                                            {"protocol", "proto"},
                                                                            {"timeoutScaleFactor", "tscale"},
                                                                            {"whitepov", "whitepov"},
                                                                            {"ponder", "ponder"},
                                                                            {"restart", "restart"},
                                                                            {"debug", "debug"}}};
    std::vector<FlagValue> keys;
    for (const auto& [field, key] : kKeys) {
        if (entry.contains(field)) {
            keys.push_back({"conf=", key, typed_text(entry.at(field))});
        }
    }
    for (const nlohmann::json& line : entry.value("initStrings", nlohmann::json::array())) {
        keys.push_back({"conf=", "initstr", typed_text(line)});
    }
    // The file lists all that the engine once offered, changed or not.
    for (const nlohmann::json& option : entry.value("options", nlohmann::json::array())) {
        const nlohmann::json value = option.value("value", nlohmann::json());
        if (!value.is_null() && value != option.value("default", nlohmann::json())) {
            keys.push_back({"conf=", "option." + option.at("name").get<std::string>(), typed_text(value)});
        }
    }
    return keys;
}

EngineList read_engine_list() {
    const char* settings = std::getenv("XDG_CONFIG_HOME");
    const char* home = std::getenv("HOME");
    const std::string folder = settings ? settings : fmt::format("{}/.config", home ? home : "");
    for (const std::string& path : {std::string("engines.json"), folder + "/cutechess/engines.json"}) {
        if (path_exists(path)) {
            return read_json_file(path, "a list of engines", [](const nlohmann::json& entries) {
                EngineList engines;
                for (const nlohmann::json& entry : entries) {
                    engines.emplace(entry.at("name").get<std::string>(), keys_of_entry(entry));
                }
                return engines;
            });
        }
    }
    throw UsageError("there is no engines.json here or in {}/cutechess", folder);
}

}  // namespace

std::vector<std::string> configured_engine_names() {
    return keys_of(read_engine_list());
}

std::vector<FlagValue> configured_engine(const std::string& name) {
    const EngineList engines = read_engine_list();
    if (!engines.contains(name)) {
        throw UsageError("conf=: engines.json has no engine {}{}", quote(name),
                         suggest_nearest(name, keys_of(engines)));
    }
    return engines.at(name);
}

}  // namespace plyline::match
