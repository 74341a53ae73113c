#include "commands/douzero_config.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "core/collect.h"
#include "core/error.h"
#include "core/line_reader.h"
#include "core/ranged_number.h"
#include "core/text.h"

namespace plyline {
namespace {

// Each key with douzero_cpp's default. Those that have none here keep the script's.
const std::map<std::string, std::string>& douzero_defaults() {
    static const std::map<std::string, std::string> defaults = {
        {"xpid", "douzero"},       {"savedir", "checkpoints"}, {"save_interval", "30"},
        {"objective", "adp"},      {"actor_device", ""},       {"training_device", ""},
        {"num_actors", "5"},       {"load_model", ""},         {"disable_checkpoint", ""},
        {"total_frames", "1e11"},  {"exp_epsilon", "0.01"},    {"batch_size", "32"},
        {"unroll_length", "100"},  {"num_buffers", "50"},      {"max_grad_norm", "40"},
        {"learning_rate", "1e-4"}, {"alpha", "0.99"},          {"momentum", "0"},
        {"epsilon", "1e-5"}};
    return defaults;
}

// The key and its values, up to any comment.
std::vector<std::string> douzero_words(std::string line) {
    std::ranges::replace_if(line, [](char letter) { return letter == '=' || letter == ','; }, ' ');
    std::vector<std::string> words;
    for (const std::string_view word : split_words(line)) {
        if (word.starts_with('#')) {
            break;
        }
        words.emplace_back(word);
    }
    return words;
}

// Reads a file, with the keys as they are spelt there.
class DouzeroConfig {
public:
    DouzeroConfig(const std::string& path, Log& log) {
        for (const auto& [key, value] : douzero_defaults()) {
            if (!value.empty()) {
                entries_[key] = {{value}, path};
            }
        }
        LineReader lines(path);
        bool has_key = false;
        while (const std::optional<std::string_view> line = lines.next()) {
            const std::vector<std::string> words = douzero_words(std::string(*line));
            if (words.empty()) {
                continue;
            }
            if (line->starts_with(' ') || words[0] == "num_threads" || words[0] == "gpu_devices") {
                log.warn("{}: {} has no effect, as in douzero_cpp{}", lines.where(), quote(words[0]),
                         line->starts_with(' ') ? ", since the line starts with a space" : "");
                continue;
            }
            add(words, lines.where());
            has_key = true;
        }
        if (!has_key) {
            throw UsageError("{}: it has none of douzero_cpp's keys", lines.name());
        }
    }

    std::vector<std::string> words(const std::string& key) const {
        return entries_.contains(key) ? entries_.at(key).words : std::vector<std::string>();
    }

    bool states(const std::string& key) const { return stated_.contains(key); }

    const std::string& word(const std::string& key) const { return entries_.at(key).words.front(); }

    uint64_t count(const std::string& key) const {
        constexpr uint64_t kLargestCount = 1'000'000;
        const bool is_total = key == "total_frames";
        const auto value =
            parse_in_range<uint64_t>(word(key), 1, is_total ? Options::kAnyCount : kLargestCount);
        if (!value) {
            refuse(key, is_total ? "a count from 1" : "a count from 1 to 1,000,000");
        }
        return *value;
    }

    double real(const std::string& key) const {
        const std::optional<double> value = parse_in_range(word(key), 0.0, Options::kAnyReal);
        if (!value) {
            refuse(key, "a number from 0");
        }
        return *value;
    }

    std::vector<std::string> devices(const std::string& key) const {
        std::vector<std::string> names = words(key);
        for (std::string& name : names) {
            if (name.find_first_not_of("0123456789") == std::string::npos) {
                name.insert(0, "cuda:");
            } else if (name != "cpu") {
                throw UsageError("{}: {}: {} is not cpu or a GPU's number", entries_.at(key).where, key,
                                 quote(name));
            }
        }
        return names;
    }

private:
    struct Entry {
        std::vector<std::string> words;
        std::string where;
    };

    void add(const std::vector<std::string>& line, const std::string& where) {
        const std::string& key = line.front();
        if (!douzero_defaults().contains(key)) {
            throw UsageError(
                "{}: douzero_cpp trains with no key {} (a recipe of plyline's goes after --config){}", where,
                quote(key), suggest_nearest(key, keys_of(douzero_defaults())));
        }
        if (line.size() == 1 || (line.size() > 2 && key != "actor_device")) {
            throw UsageError("{}: {} takes one value, with no space or comma in it", where, key);
        }
        if (line[1].find_first_of("\"'") == 0) {
            throw UsageError("{}: {} takes no quotes, which would be part of its value", where, key);
        }
        entries_[key] = {{line.begin() + 1, line.end()}, where};
        stated_.insert(key);
    }

    [[noreturn]] void refuse(const std::string& key, std::string_view expected) const {
        throw UsageError("{}: {}: {} is not {}", entries_.at(key).where, key, quote(word(key)), expected);
    }

    std::map<std::string, Entry> entries_;
    std::set<std::string> stated_;
};

// train-step's flags for the keys that the script has no flag for.
std::vector<std::string> douzero_training_arguments(const DouzeroConfig& config) {
    return {"--objective=" + config.word("objective"),
            fmt::format("--unroll-length={}", config.count("unroll_length")),
            fmt::format("--num-buffers={}", config.count("num_buffers")),
            fmt::format("--exp-epsilon={}", config.real("exp_epsilon")),
            fmt::format("--clip-norm={}", config.real("max_grad_norm")),
            fmt::format("--beta1={}", config.real("momentum")),
            fmt::format("--beta2={}", config.real("alpha")),
            fmt::format("--epsilon={}", config.real("epsilon"))};
}

}  // namespace

void read_douzero_config(const std::string& path, Options& options, Log& log) {
    const DouzeroConfig config(path, log);
    const auto offer = [&](const std::string& flag, const std::vector<std::string>& values) {
        if (!options.given(flag)) {
            for (const std::string& value : values) {
                options.add(flag, value, path);
            }
        }
    };
    // A key that the file leaves out yields to the value that the run has.
    const auto offer_one = [&](const std::string& flag, bool is_stated, const std::string& value) {
        if (is_stated) {
            offer(flag, {value});
        } else {
            options.set_default(flag, value);
        }
    };
    offer("net", {"douzero"});
    offer("run", {std::filesystem::path(config.word("savedir")) / config.word("xpid")});
    offer_one("save-every", config.states("save_interval"),
              fmt::format("{}s", 60 * config.real("save_interval")));
    offer_one("actors", config.states("num_actors"), std::to_string(config.count("num_actors")));
    offer("actor-device", config.devices("actor_device"));
    offer("device", config.devices("training_device"));
    offer_one("total-frames", config.states("total_frames"), std::to_string(config.count("total_frames")));
    offer_one("batch-size", config.states("batch_size") || config.states("unroll_length"),
              std::to_string(config.count("batch_size") * config.count("unroll_length")));
    offer_one("lr", config.states("learning_rate"), fmt::to_string(config.real("learning_rate")));
    offer("load-model", config.words("load_model"));
    offer("disable-checkpoint", config.words("disable_checkpoint"));
    // In front of the user's own, since the last of a repeated flag counts.
    const std::vector<std::string> own = options.all_texts("additional-training-arg");
    for (const std::vector<std::string>& words : {douzero_training_arguments(config), own}) {
        for (const std::string& word : words) {
            options.add("additional-training-arg", word, path);
        }
    }
}

}  // namespace plyline
