// The registry of net families: the only place that names them. This half needs no libtorch.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "data/entry_traits.h"
#include "data/family_data.h"
#include "search/chess_net.h"
#include "selfplay/game.h"
#include "stream/encoder.h"
#include "train/net_catalogue.h"
#include "train/net_formats.h"

namespace plyline {

namespace datagen {
class PolicyTeacher;
struct RecordRescorer;
}  // namespace datagen

// How a family's weights lie in the files of torch.save.
struct PytorchFiles {
    // Whether a file looks like one of the family's, by the names of its tensors.
    bool (*holds)(const std::string& path) = nullptr;
    train::Weights (*read)(const std::string& path, const std::optional<std::string>& net) = nullptr;
    void (*write)(const train::Weights& weights, const std::string& path) = nullptr;
};

// How a family's net becomes a larger one, or one for another engine, with no change to its answers.
struct Conversion {
    // The net that a file holds, if that is not the one that the user names but can become it.
    std::optional<std::string> (*smaller_net_in)(train::NetFile& file) = nullptr;
    // What the net `held` becomes when `wanted` is asked for, if it must and can change.
    std::optional<std::string> (*converted_net)(const std::string& held, const std::string& wanted) = nullptr;
    // With a seed the new units can learn, and without one they are 0.
    train::Weights (*convert)(const train::Weights& weights, const std::string& net,
                              std::optional<uint64_t> seed) = nullptr;
};

struct Family {
    std::string_view name;
    const train::NetCatalogue* catalogue = nullptr;
    const stream::Encoder* encoder = nullptr;
    // Null if no engine reads its nets, and if they do not play chess.
    const train::NetFormats* formats = nullptr;
    std::unique_ptr<search::ChessNet> (*load_chess_net)(train::NetFile& file) = nullptr;
    // Null unless it learns by self-play.
    const selfplay::Game* game = nullptr;
    // Both null unless it has a kind of training records of its own.
    const data::FamilyData* own_data = nullptr;
    const datagen::RecordRescorer* rescorer = nullptr;
    // Null unless its nets can label those records.
    std::unique_ptr<datagen::PolicyTeacher> (*load_policy_teacher)(
        train::NetFile& file, const search::NetOptions& options) = nullptr;
    // Null unless its nets learn from entries. Takes a net as typed.
    data::EntryTraits (*entry_traits)(const std::string& net) = nullptr;
    // All null if it has no such files, and `write` if its net does not go in one.
    PytorchFiles pytorch;
    // Null unless its engine keeps a net as a folder of files. Gives the one to read, if the folder is such.
    std::optional<std::string> (*file_in_folder)(const std::string& folder) = nullptr;
    // Null unless a net that the user names can overrule what is stored with a file. Gives the warning.
    std::optional<std::string> (*overruled_shape)(const train::NetFile& file) = nullptr;
    // Null likewise. Gives the net that the user names, completed from what is stored.
    std::string (*completed_net)(const train::NetFile& file) = nullptr;
    // All null if its nets cannot be converted.
    Conversion conversion;
    // Null unless users can describe nets of their own. Says whether the net as typed is such.
    bool (*is_own_description)(std::string_view net) = nullptr;
};

std::span<const Family> all_families();

// Of the families that have any.
std::span<const data::FamilyData* const> all_family_data();

// The family of a net as typed, shape options and all. Throws UsageError, suggesting the nearest name.
const Family& family_of(std::string_view net);

// Nothing without a net, or for one that does not learn from entries.
std::optional<data::EntryTraits> entry_traits_of(const std::optional<std::string>& net);

}  // namespace plyline
