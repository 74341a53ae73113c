// net-describe: lists the presets, or prints one net's description.
#include <filesystem>

#include "commands/commands.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/numbers.h"
#include "families/net_files.h"
#include "nnue/description/bullet_shape.h"
#include "nnue/description/statements.h"
#include "nnue/engine/listed_file.h"
#include "nnue/engine/shape_file.h"

namespace plyline {
namespace {

std::string preset_list() {
    std::string list;
    for (const nnue::Preset& preset : nnue::all_presets()) {
        list += fmt::format("{:<22}{}\n", preset.name, preset.text.substr(2, preset.text.find('\n') - 2));
    }
    return list;
}

void report_sizes(const nnue::Shape& shape, Log& log) {
    const nnue::FeatureSet& features = *shape.features;
    std::string layers;
    for (const nnue::DenseLayer& layer : shape.head.layers) {
        layers += fmt::format(", {} to {}", layer.inputs, layer.outputs);
    }
    log.info("{} rows to {}{}; {}", format_count(features.rows() + features.relation_rows()), shape.width,
             layers, format_count(shape.stacks, "output bucket"));
    if (shape.needs_shape_file()) {
        log.info("its file has {} bytes{}", format_count(nnue::padded_bytes(shape)),
                 nnue::has_fixed_size(shape) ? "" : " before it is packed");
    }
}

// A run, a checkpoint and an engine's file tell their net.
std::string net_named_by(const std::string& typed, Log& log) {
    const bool has_weights = path_exists(nnue::shape_file_path(typed)) ||
                             path_exists(std::filesystem::path(typed) / "checkpoints") ||
                             typed.ends_with(".safetensors") || typed.ends_with(".nnue");
    return has_weights ? find_weights({.path = typed}, log).weights.net : typed;
}

int describe_net(Options& options, Log& log) {
    if (options.operands().size() > 1) {
        throw UsageError("name one net at most; see --help");
    }
    const std::optional<std::string> net =
        options.operands().empty() ? options.text("net") : options.operands().front();
    if (!net) {
        print_output(preset_list());
        return 0;
    }
    const std::string named = net_named_by(*net, log);
    const nnue::Shape shape = nnue::parse_shape(named);
    if (shape.name.starts_with(nnue::kBulletShapeName)) {
        throw UsageError(
            "chess768 has options and no description; start from a preset such as akimbo-2025-02");
    }
    print_output(nnue::description_text(named));
    report_sizes(shape, log);
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::net_describe_command(), argc, argv, plyline::describe_net);
}
