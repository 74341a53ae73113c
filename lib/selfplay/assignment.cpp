#include "selfplay/assignment.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/json_input.h"
#include "core/json_output.h"

namespace plyline::selfplay {
namespace {

// Of the assignment and of the weight board's layout.
constexpr uint64_t kAssignmentVersion = 1;

}  // namespace

std::string encode_assignment(const Assignment& assignment) {
    nlohmann::json tensors = nlohmann::json::array();
    for (const train::TensorInfo& tensor : assignment.tensors) {
        tensors.push_back({{"name", tensor.name}, {"shape", tensor.shape}});
    }
    const nlohmann::json object = {{"version", kAssignmentVersion},   {"number", assignment.number},
                                   {"seed", assignment.seed},         {"lockstep", assignment.is_lockstep},
                                   {"settings", assignment.settings}, {"tensors", tensors}};
    return json_text(object);
}

Assignment decode_assignment(std::string_view text, std::string_view name) {
    try {
        const nlohmann::json object = parse_json_or_throw(text);
        if (const uint64_t version = json_count(object.at("version")); version != kAssignmentVersion) {
            throw Error("{}: speaks version {} of self-play, and this release speaks {}", name, version,
                        kAssignmentVersion);
        }
        Assignment assignment = {.number = json_count(object.at("number")),
                                 .seed = json_count(object.at("seed")),
                                 .is_lockstep = object.at("lockstep"),
                                 .settings = object.at("settings")};
        for (const nlohmann::json& tensor : object.at("tensors")) {
            assignment.tensors.push_back({tensor.at("name")});
            for (const nlohmann::json& extent : tensor.at("shape")) {
                assignment.tensors.back().shape.push_back(json_count(extent));
            }
        }
        return assignment;
    } catch (const nlohmann::json::exception& error) {
        throw Error("{}: its greeting is damaged: {}", name, error.what());
    }
}

}  // namespace plyline::selfplay
