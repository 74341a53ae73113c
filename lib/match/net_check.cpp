#include "match/net_check.h"

#include <fcntl.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "core/error.h"
#include "core/file_system.h"
#include "core/input_file.h"
#include "core/numbers.h"

namespace plyline::match {
namespace {

namespace fs = std::filesystem;

// A copy of a net, under the same name in a folder of its own.
class NetCopy {
public:
    explicit NetCopy(fs::path net) : net_(std::move(net)) {
        std::string folder = fs::absolute(fs::temp_directory_path()) / "match-run-XXXXXX";
        if (!mkdtemp(folder.data())) {
            throw_system_error(folder, "cannot make a folder for a copy of a net");
        }
        path_ = folder / net_.filename();
    }
    NetCopy(const NetCopy&) = delete;
    NetCopy& operator=(const NetCopy&) = delete;
    ~NetCopy() {
        std::error_code ignored;
        fs::remove_all(path_.parent_path(), ignored);
    }

    // An altered copy has other weights in its second half, and so the same header and size.
    std::string write(bool is_altered) const {
        constexpr std::byte kFlippedBits{0x05};
        std::vector<std::byte> bytes = read_whole_file(net_, fs::file_size(net_));
        for (std::byte& byte : std::span(bytes).subspan(is_altered ? bytes.size() / 2 : bytes.size())) {
            byte ^= kFlippedBits;
        }
        const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
        if (!file) {
            throw_system_error(path_.string(), "cannot open for writing");
        }
        write_all(file.get(), bytes, path_.string());
        return path_;
    }

private:
    fs::path net_;
    fs::path path_;
};

bool names_file(const EngineSettings& engine, const OptionValue& option) {
    return is_file(path_for(engine, option.value));
}

// Without the numbers, which may be a time or a checksum.
std::string wording_of(std::string remarks) {
    std::erase_if(remarks, [](unsigned char letter) { return std::isxdigit(letter) != 0; });
    return remarks;
}

class NetTrial {
public:
    NetTrial(const EngineSettings& engine, const OptionValue& net, const Answers& answers,
             const Prober& prober)
        : engine_(engine), net_(net), answers_(answers), prober_(prober) {}

    bool is_loaded() const {
        const bool is_like_default = is_same(ask_with(std::nullopt));
        if (!names_file(engine_, net_)) {
            return !is_like_default;
        }
        // After a bad file, some engines go on with neither net.
        const bool is_doubtful = is_like_default || is_same(ask_with("/dev/null"));
        return !is_doubtful || are_weights_read();
    }

private:
    // The net may simply equal the built-in one. Then other weights make a difference: to the answers, or to
    // what the engine says if it has a checksum.
    bool are_weights_read() const {
        const NetCopy copy(path_for(engine_, net_.value));
        const std::optional<Answers> plain = ask_with(copy.write(false));
        if (!is_same(plain)) {
            // It needs other files beside the net; or it reads the copy, and did not find the net.
            return !plain;
        }
        const std::optional<Answers> altered = ask_with(copy.write(true));
        return !is_same(altered) || wording_of(altered->remarks) != wording_of(plain->remarks);
    }

    std::optional<Answers> ask_with(const std::optional<std::string>& value) const {
        // An engine that dies of a bad net may leave a wrapper script waiting.
        constexpr double kSpareSeconds = 2;
        EngineSettings settings = engine_;
        settings.limits.timeout = std::min(settings.limits.timeout, 2 * answers_.seconds + kSpareSeconds);
        const auto option = std::ranges::find(settings.options, net_.name, &OptionValue::name);
        if (value) {
            option->value = *value;
        } else {
            settings.options.erase(option);
        }
        return prober_.ask(settings);
    }

    bool is_same(const std::optional<Answers>& other) const {
        return other && answers_.largest_difference(*other) <= answers_.tolerance &&
               (answers_.moves.empty() || other->moves == answers_.moves);
    }

    const EngineSettings& engine_;
    const OptionValue& net_;
    const Answers& answers_;
    const Prober& prober_;
};

}  // namespace

std::vector<OptionValue> net_options(const Player& player, const Engine& engine) {
    std::vector<OptionValue> nets;
    for (const OptionValue& option : player.settings.options) {
        const OfferedOption* offered = engine.offered(option.name);
        if (!offered || offered->type != "string" || !names_net(option)) {
            continue;
        }
        // A file that is missing, rather than a word such as <empty> or the name of the embedded net.
        const bool is_like_path = fs::path(option.value).has_extension() &&
                                  option.value.find('=') == std::string::npos && !parse_real(option.value);
        if (names_file(player.settings, option) || (is_like_path && option.value != offered->default_value)) {
            nets.push_back(option);
        }
    }
    return nets;
}

void check_net_is_loaded(const Player& player, const OptionValue& net, const Answers& answers,
                         const Prober& prober) {
    if (!NetTrial(player.settings, net, answers, prober).is_loaded()) {
        throw Error("engine {} did not load {}: option {} has no effect on its scores and moves{}",
                    player.name, net.value, net.name, answers.remarks);
    }
}

}  // namespace plyline::match
