#include "core/net_keys.h"

#include <filesystem>

#include "core/error.h"
#include "core/file_system.h"
#include "core/text.h"

namespace plyline {

bool NetKeys::take(const RecipeLine& line) {
    constexpr std::string_view kPrefix = "net.";
    constexpr size_t kMostNetKeys = 1000;
    if (line.key == "net") {
        name_net(line);
        return true;
    }
    if (!line.key.starts_with(kPrefix)) {
        return false;
    }
    if (line.value.find('=') != std::string::npos) {
        throw UsageError("{}: the value of {} has a second '=': {}", line.where, line.key, quote(line.value));
    }
    if (pieces_.size() >= kMostNetKeys) {
        throw UsageError("{}: a net may be given at most {} options", line.where, kMostNetKeys);
    }
    pieces_.push_back({line.key, line.key.substr(kPrefix.size()) + "=" + line.value, line.where});
    return true;
}

void NetKeys::take_description(const std::string& path) {
    const auto is_in_file = [&](const RecipeLine& line) { return line.where.starts_with(path + ": line "); };
    if (net_ && is_in_file(*net_)) {
        throw UsageError(
            "{}: the recipe names a net and describes one too; to start from a preset, put this line "
            "under [net]",
            net_->where);
    }
    if (!is_file(path)) {
        throw UsageError("{}: a recipe with a section [net] is read twice, so it must be a regular file",
                         path);
    }
    std::erase_if(pieces_, std::not_fn(is_in_file));
    net_ = {"net", (std::filesystem::path(".") / path).string(), path};
}

void NetKeys::name_net(const RecipeLine& line) {
    const size_t colon = line.value.find(':');
    const std::string name = line.value.substr(0, colon);
    const bool is_another = net_ && to_lower(trim(net_->value)) != to_lower(trim(name));
    std::erase_if(pieces_, [&](const RecipeLine& piece) { return is_another || piece.key == line.key; });
    net_ = {line.key, name, line.where};
    if (colon != std::string::npos) {
        pieces_.push_back({line.key, line.value.substr(colon + 1), line.where});
    }
}

void NetKeys::apply(const std::optional<std::string>& typed_net, Options& options) {
    if (typed_net) {
        name_net({"net", *typed_net, ""});
    }
    if (!net_) {
        if (!pieces_.empty()) {
            throw UsageError("{}: {} needs a net to be named too", pieces_[0].where, pieces_[0].key);
        }
        return;
    }
    std::string net = net_->value;
    for (const RecipeLine& piece : pieces_) {
        net += (&piece == pieces_.data() ? ":" : ",") + piece.value;
    }
    if (net != typed_net) {
        options.add("net", net, net_->where);
    }
}

}  // namespace plyline
