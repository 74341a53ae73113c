// Lines, numbers, recipes and other settings.

#include <filesystem>

#include "commands/commands.h"
#include "commands/douzero_config.h"
#include "commands/flag_record.h"
#include "commands/stage_plan.h"
#include "commands/swept_flags.h"
#include "core/byte_writer.h"
#include "core/command_line.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/utf8.h"
#include "data/filter_flags.h"
#include "data/input_paths.h"
#include "families/families.h"
#include "fuzz/target.h"
#include "support/packed_files.h"
#include "support/test_files.h"
#include "train/loop/train_settings.h"

namespace plyline::fuzz {
namespace {

void read_lines(const std::string& input) {
    const ScratchFolder folder;
    LineReader lines(folder.write("text", input));
    while (const std::optional<std::string_view> line = lines.next()) {
        require(line->find_first_of("\r\n") == std::string_view::npos, "a line has no line end in it");
        const std::string shown = displayable(*line);
        require(shown.find('\x1B') == std::string::npos && displayable(shown) == shown, "shown text is safe");
    }
}

Seeds line_seeds() {
    Seeds seeds = {"\xEF\xBB\xBFone\r\ntwo \xE9\rthree\n\x1A",
                   std::string("\xFF\xFEo\0\n\0\x3D\xD8\x01\xDE", 10)};
    const ScratchFolder folder;
    for (const char* name : {"text.gz", "text.zst"}) {
        ByteWriter file(folder.path(name));
        file.write(seeds.front());
        file.commit();
        seeds.push_back(file_contents(folder.path(name)));
    }
    for (const char* format : {"zip", "7zip", "ustar"}) {
        seeds.push_back(archived({{"a", seeds.front()}, {"b.bz2", compressed("four", "bzip2")}}, format));
    }
    return seeds;
}

void read_file_list(const std::string& input) {
    const ScratchFolder folder;
    folder.write("a b.binpack", "");
    for (const std::string& path : data::named_by(folder.write("list", input))) {
        require(std::filesystem::exists(path), "a list gives only files that exist");
    }
}

void read_number(const std::string& input) {
    parse_boolean(input);
    if (const std::optional<int64_t> integer = parse_integer(input)) {
        require(parse_real(input) == static_cast<double>(*integer), "an integer is also a real number");
    }
    if (const std::optional<uint64_t> count = parse_count(input)) {
        require(parse_count(std::to_string(*count)) == count, "a count is read back");
    }
    format_bytes(parse_bytes(input).value_or(0));
    const double seconds = parse_duration(input).value_or(0);
    require(seconds >= 0, "a time is not negative");
    format_duration(seconds);
}

const std::vector<Command>& tool_commands() {
    static const std::vector<Command> commands = [] {
        std::vector<Command> all = all_commands();
        for (Command& command : all) {
            command.add_flags(common_flags());
        }
        return all;
    }();
    return commands;
}

Options options_for(std::string_view tool, const std::vector<std::string>& arguments) {
    const std::vector<Command>& commands = tool_commands();
    return parse_command_line(*std::ranges::find(commands, tool, &Command::name), arguments, commands);
}

void read_training_recipe(const std::string& input) {
    const ScratchFolder folder;
    Options options =
        options_for("train-step", {"--run", folder.path("run"), "--config", folder.write("recipe", input)});
    Log log;
    train::parse_train_settings(options, *family_of(options.required_text("net")).catalogue, log);
}

void read_staged_recipe(const std::string& input) {
    const ScratchFolder folder;
    const std::vector<std::string> arguments = {"--run", folder.path("run"), "--config",
                                                folder.write("recipe", input)};
    const Options options = options_for("train-step", arguments);
    require(read_stages(arguments, options).size() == stages_of(options).size(), "every stage is read");
}

void read_optimiser_groups(const std::string& input) {
    Options options;
    options.add("optimizer-group", input);
    train::parse_optimiser_settings(options).for_tensor("layer0.weight", true, std::nullopt).rule(1, 1e-3);
}

void read_stream_recipe(const std::string& input) {
    const ScratchFolder folder;
    const Options options = options_for("batch-stream", {"--config", folder.write("recipe", input)});
    data::read_filter_flags(options, data::stockfish_2026_filters(), std::nullopt).with_games.describe();
}

// A flag's every name with a plausible value, so that the fuzzer need not guess them.
Seeds recipes_for(std::string_view tool, const Target& target, const Seeds& starts) {
    Seeds seeds = starts;
    for (const Flag& flag : std::ranges::find(tool_commands(), tool, &Command::name)->flags) {
        for (const std::string_view value : {"1", "0.5"}) {
            if (std::string recipe = fmt::format("{}{} = {}\n", starts.front(), flag.name, value);
                accepts(target, recipe)) {
                seeds.push_back(std::move(recipe));
                break;
            }
        }
    }
    return seeds;
}

Target recipe_target(const std::string& tool, void (*read)(const std::string&), const Seeds& starts) {
    const Target target = {tool + "-recipe", read};
    return {target.name, read, [=] { return recipes_for(tool, target, starts); }};
}

// An argument a line.
void read_command_line(const std::string& input) {
    // That flag would have a file read.
    if (input.find("config") == std::string::npos) {
        const std::vector<std::string_view> lines = split(input, '\n');
        options_for("chunk-convert", {lines.begin(), lines.end()});
    }
}

void read_douzero_file(const std::string& input) {
    const ScratchFolder folder;
    Options options;
    Log log;
    read_douzero_config(folder.write("settings", input), options, log);
}

void read_kept_flags(const std::string& input) {
    const ScratchFolder folder;
    const Script script = climb_script();
    const FlagRecord record = read_flag_record(script, folder.write("flags", input));
    const std::string text = flag_record_text(record);
    require(read_flag_record(script, folder.write("again", text)) == record, "a record is read back");
    Options options;
    recall_flags(script, record, "flags", options);
}

// Each line is the value of one --sweep.
void read_swept_flags(const std::string& input) {
    const std::vector<std::string_view> lines = split(input, '\n');
    const std::vector<std::string> lists(lines.begin(), lines.end());
    SweptSetting setting = swept_settings(lists).back();
    require(setting_name(setting).find_first_of("\t\n") == std::string::npos, "a setting's name is one cell");
    setting.erase("config");  // It would read any file.
    Options options;
    options.add("net", "chess768");
    with_setting(easy_train_script(), options, setting);
}

}  // namespace

Targets text_targets() {
    return {
        {"lines", read_lines, line_seeds},
        {"file-list", read_file_list, seed_texts({"# data\r\na b.binpack\r\n\r\n \"a b.binpack\"\n"})},
        {"number", read_number,
         seed_texts({"-12", "1.5e3k", "100_000", "2GiB", "1h30m", "1:02:03:04", "yes"})},
        recipe_target("train-step", read_training_recipe,
                      {"net = sf15.1\n", "net = \"chess768:hidden=8\" # small\nnet.output-buckets = 8\n",
                       "net = leela\nsave-every = 30m\n", "net = douzero\n", "net = tinychess\n"}),
        recipe_target("batch-stream", read_stream_recipe, {"net = sf15.1\n", "filters = viriformat\n"}),
        {"staged-recipe", read_staged_recipe,
         seed_texts({"net = chess768\nwdl = 0.2\nepochs = 2\n[stage]\ndata = a\n[stage last]\nsteps = 5\n"
                     "one-cycle-steps = 4\nfresh-optimizer = yes\n"})},
        {"optimizer-group", read_optimiser_groups,
         seed_texts({"layer?.w*:optimiser=muon, "
                     "lr_scale=2;!(layer*|psqt.[fw]*):optimizer=rangerlite,pnm-momentum=0"})},
        {"command-line", read_command_line, seed_texts({"in.pgn\n-o\nout.vf\n--shuffle\n--seed=3\n--\n-x"})},
        {"flag-record", read_kept_flags,
         seed_texts(
             {"# plyline flags, format 1\nfile = a.vf, b.vf\nnodes = 100\n",
              "# plyline flags, format 2\nengine-option = A=\\\\ \\n\nengine-option = B=1\nwdl = 0.5\n"})},
        {"swept-flags", read_swept_flags,
         seed_texts({"lr=1e-3, 2e-3\nnet.hidden=default,32",
                     "weights=\"1,2\",'3, 4'\nnet.buckets=[0,1]\nepochs=2"})},
        {"douzero-config", read_douzero_file,
         seed_texts(
             {"xpid = a # name\nactor_device 0, cpu\nsave_interval=0.5\nbatch_size 4\n num_actors 2\n"})}};
}

}  // namespace plyline::fuzz
