#include "families/families.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/text.h"
#include "douzero/catalogue.h"
#include "douzero/ckpt_files.h"
#include "leela/catalogue.h"
#include "leela/data/convert/family_data.h"
#include "leela/data/encoder.h"
#include "leela/data/rescore/rescorer.h"
#include "leela/engine/chess_net.h"
#include "leela/engine/net_formats.h"
#include "leela/teacher/net_teacher.h"
#include "nnue/catalogue.h"
#include "nnue/description/statements.h"
#include "nnue/encoder.h"
#include "nnue/engine/chess_net.h"
#include "nnue/engine/conversion.h"
#include "nnue/engine/net_formats.h"
#include "nnue/engine/shape_file.h"
#include "nnue/entry_traits.h"
#include "nnue/pytorch_file.h"
#include "tinychess/catalogue.h"
#include "tinychess/net_file.h"

namespace plyline {

std::span<const Family> all_families() {
    static const std::vector<Family> families = {
        {
            .name = "nnue",
            .catalogue = &nnue::catalogue(),
            .encoder = &nnue::encoder(),
            .formats = &nnue::net_formats(),
            .load_chess_net = nnue::load_chess_net,
            .entry_traits = nnue::entry_traits,
            .pytorch = {nnue::holds_nnue_tensors, nnue::read_pytorch_file, nnue::write_pytorch_file},
            .overruled_shape = nnue::shape_file_conflict,
            .completed_net = nnue::net_with_recorded_options,
            .conversion = {nnue::smaller_net_in, nnue::converted_net, nnue::convert},
            .is_own_description = nnue::is_own_description,
        },
        {
            .name = "leela",
            .catalogue = &leela::catalogue(),
            .encoder = &leela::encoder(),
            .formats = &leela::net_formats(),
            .load_chess_net = leela::load_chess_net,
            .own_data = &leela::family_data(),
            .rescorer = &leela::rescorer(),
            .load_policy_teacher = leela::load_policy_teacher,
        },
        {
            .name = "douzero",
            .catalogue = &douzero::catalogue(),
            .formats = &douzero::net_formats(),
            .game = &douzero::game(),
            .pytorch = {.holds = douzero::is_ckpt_file, .read = douzero::read_ckpt_files},
            .file_in_folder = douzero::file_in_folder,
        },
        {
            .name = "tinychess",
            .catalogue = &tinychess::catalogue(),
            .formats = &tinychess::net_formats(),
            .load_chess_net = tinychess::load_chess_net,
            .game = &tinychess::game(),
        },
    };
    return families;
}

std::span<const data::FamilyData* const> all_family_data() {
    static const std::vector<const data::FamilyData*> list = [] {
        std::vector<const data::FamilyData*> found;
        for (const Family& family : all_families()) {
            if (family.own_data) {
                found.push_back(family.own_data);
            }
        }
        return found;
    }();
    return list;
}

const Family& family_of(std::string_view net) {
    const std::string name = to_lower(trim(net.substr(0, net.find(':'))));
    std::vector<std::string> known;
    for (const Family& family : all_families()) {
        const std::vector<std::string> names = family.catalogue->names();
        if (std::ranges::find(names, name) != names.end()) {
            return family;
        }
        known.insert(known.end(), names.begin(), names.end());
    }
    for (const Family& family : all_families()) {
        if (family.is_own_description && family.is_own_description(net)) {
            return family;
        }
    }
    throw UsageError("unknown net {}: there are {}, and no file of that name{}",
                     quote(trim(net.substr(0, net.find(':')))), fmt::join(known, ", "),
                     suggest_nearest(name, known));
}

std::optional<data::EntryTraits> entry_traits_of(const std::optional<std::string>& net) {
    const auto traits = net ? family_of(*net).entry_traits : nullptr;
    return traits ? std::optional(traits(*net)) : std::nullopt;
}

}  // namespace plyline
