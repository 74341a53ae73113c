// ckpt-export: a run, a checkpoint or an engine's net to an engine's net or a checkpoint.
#include <filesystem>

#include "commands/commands.h"
#include "commands/output_kinds.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/json_output.h"
#include "core/same_file.h"
#include "families/net_files.h"
#include "train/net_catalogue.h"

namespace plyline {
namespace {

struct ExportSettings {
    WeightsSource source;
    train::ExportRequest request;
    std::optional<std::string> format;
    std::optional<std::string> description;
    std::optional<std::string> output_net;
    bool wants_json = false;
};

void refuse_shared_files(const train::ExportRequest& request) {
    if (request.table_path && name_one_file(*request.table_path, request.path)) {
        throw UsageError("the net and the table need different files");
    }
    const std::array inputs = {request.positions_path.value_or(""), request.permutation_data.value_or("")};
    for (const std::string& output : {request.path, request.table_path.value_or("")}) {
        refuse_to_replace(inputs, output, "the positions that are read from it");
    }
}

void check_outputs(const std::string& net, const std::string& format, const train::ExportRequest& request) {
    if (request.table_path) {
        check_may_replace(*request.table_path, value_table_kind());
    }
    // A file of that name can only be this same net.
    if (request.names_by_sha) {
        return;
    }
    for (const train::OutputNetFile& output : files_to_write(net, format, request.path)) {
        check_may_replace(output.path, {output.kind, [&](const std::string& path) {
                                            train::NetFile file = open_net_file(path, std::nullopt);
                                            return output.is_of_kind(file);
                                        }});
    }
}

ExportSettings parse_export_settings(const Options& options) {
    if (options.operands().size() != 1) {
        throw UsageError("name one run, checkpoint or net to export; see --help");
    }
    if (options.is_on("last") && (options.is_on("best") || options.given("step"))) {
        throw UsageError("--last cannot go with --best or --step");
    }
    ExportSettings settings = {
        .source = {options.operands().front(),
                   {options.count("step"), options.is_on("best"),
                    !options.is_on("last") && !options.is_on("no-average")},
                   options.text("net"),
                   !options.is_on("no-average"),
                   true},
        .request = {.path = options.required_text("output"),
                    .positions_path = options.text("positions"),
                    .table_path = options.text("table"),
                    .permutes = options.is_on("permute") || options.text("permute-data"),
                    .permutation_data = options.text("permute-data"),
                    .names_by_sha = options.is_on("name-by-sha"),
                    .allows_overflow = options.is_on("allow-overflow")},
        .format = options.choice("output-format", net_format_names()),
        .description = options.text("description"),
        .output_net = options.text("output-net"),
        .wants_json = options.is_on("json")};
    const train::ExportRequest& request = settings.request;
    if (is_for_training(request.path, settings.format)) {
        settings.source.seed = 0;
    }
    std::error_code ignored;
    if (request.names_by_sha && !std::filesystem::is_directory(request.path, ignored)) {
        options.refuse("output", "a folder, which --name-by-sha needs");
    }
    const std::array uses_stdout = {request.path == "-", request.table_path == "-", settings.wants_json};
    if (std::ranges::count(uses_stdout, true) > 1) {
        throw UsageError("only one of the net, the table and the JSON report can go to standard output");
    }
    refuse_shared_files(request);
    return settings;
}

std::string json_report(const train::FoundWeights& found, const std::string& path, const std::string& format,
                        const train::ExportReport& report) {
    Json json = {{"source", found.file},
                 {"step", json_or_null(found.step)},
                 {"net", found.weights.net},
                 {"output", path},
                 {"format", format}};
    for (const train::ExportReport::Figure& figure : report.figures) {
        std::visit([&](auto value) { json[Json::json_pointer("/" + figure.key)] = value; }, figure.value);
    }
    json["warnings"] = report.warnings;
    return json_line(json);
}

int export_net(Options& options, Log& log) {
    const ExportSettings settings = parse_export_settings(options);
    const train::ExportRequest& request = settings.request;
    train::FoundWeights found = find_weights(settings.source, log);
    for (const std::string& output : {request.path, request.table_path.value_or("")}) {
        refuse_to_replace({&found.file, 1}, output, "the source");
    }
    found = convert_to(settings.output_net, std::move(found), settings.source.seed, log);
    if (settings.description) {
        found.weights.description = settings.description;
    }
    const std::string format = choose_net_format(found.weights.net, request.path, settings.format);
    check_outputs(found.weights.net, format, request);
    const train::ExportReport report = write_weights(found.weights, format, request);
    const std::string path = report.chosen_path.value_or(request.path);

    log.info("wrote {} from {} to {} as {}", train::short_net_name(found.weights.net), found.file, path,
             format);
    for (const std::string& line : report.lines) {
        log.info("{}", line);
    }
    for (const std::string& warning : report.warnings) {
        log.warn("{}", warning);
    }
    if (settings.wants_json) {
        print_output(json_report(found, path, format, report));
    } else if (report.chosen_path && request.table_path != "-") {
        print_output(path + "\n");
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::ckpt_export_command(), argc, argv, plyline::export_net);
}
