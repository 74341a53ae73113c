#include "commands/data_paths.h"

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/file_system.h"
#include "core/folder_files.h"
#include "core/same_file.h"
#include "data/input_paths.h"

namespace plyline {
namespace {

// A walk ignores hidden names.
bool is_found_in(const std::string& output, const std::string& folder) {
    std::error_code ignored;
    const std::filesystem::path inner =
        std::filesystem::relative(std::filesystem::absolute(output, ignored), folder, ignored);
    return !inner.empty() && std::ranges::none_of(inner, [](const std::filesystem::path& part) {
        return part.native().starts_with('.');
    });
}

}  // namespace

Flag files_from_flag() {
    return {"files-from", "LIST",
            "Also read the files and folders that LIST names, one a line. - is standard input."};
}

std::vector<std::string> named_data(const Options& options) {
    std::vector<std::string> paths = options.operands();
    for (const std::string& list : options.all_texts("files-from")) {
        std::ranges::move(data::read_list_of_files(list), std::back_inserter(paths));
    }
    return paths;
}

std::vector<std::string> named_and_listed_data(const Options& options) {
    if (options.given("input-format")) {
        return named_data(options);
    }
    std::vector<std::string> paths;
    for (const std::string& path : named_data(options)) {
        std::ranges::move(data::named_by(path), std::back_inserter(paths));
    }
    return paths;
}

void refuse_output_among_inputs(const std::string& output, std::span<const std::string> named,
                                std::span<const std::string> files) {
    if (output.empty() || output == "-") {
        return;
    }
    if (path_exists(output)) {
        refuse_to_replace(files, output, "one of its own inputs");
    }
    for (const std::string& folder : named) {
        if (is_folder(folder) && is_found_in(output, folder)) {
            throw UsageError("{}: the output lies in the input {}, where its games would count twice", output,
                             folder);
        }
    }
}

void refuse_wildcard_output(std::span<const std::string> arguments, const Options& options) {
    const std::vector<std::string>& inputs = options.operands();
    const std::filesystem::path output = options.text("output").value_or("");
    std::vector<std::string> words = {output};
    words.insert(words.end(), inputs.begin(), inputs.end());
    std::error_code failure;
    const auto written = std::filesystem::last_write_time(output, failure);
    // An earlier output of these inputs would be newer than one of them.
    const auto is_later_sibling = [&](const std::filesystem::path& input) {
        return input.parent_path() == output.parent_path() && input.extension() == output.extension() &&
               output < input && written <= std::filesystem::last_write_time(input, failure);
    };
    if (!failure && !inputs.empty() && !std::ranges::search(arguments, words).empty() &&
        std::ranges::all_of(inputs, is_later_sibling)) {
        throw UsageError(
            "{}: the output would replace what looks like the first file of a wildcard; if that is meant, "
            "put -o "
            "after the inputs",
            output.native());
    }
}

}  // namespace plyline
