#include "leela/data/mishaps.h"

#include "core/checksum.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/truncated.h"

namespace plyline::leela {

Mishap mishap_of(const Error& failure) {
    return dynamic_cast<const Truncated*>(&failure) ? Mishap::cut_short : Mishap::damaged;
}

void Mishaps::add(Mishap kind, const std::string& what) {
    constexpr size_t kMostLogged = 5;
    if (kind == Mishap::damaged && !skips_damaged_) {
        throw Error("{}", what);
    }
    Cases& cases = cases_[static_cast<size_t>(kind)];
    if (!cases.seen.insert(checksum(what)).second) {
        return;
    }
    if (cases.first.empty()) {
        cases.first = what;
    }
    if (kind == Mishap::damaged) {
        damage_.push_back(what);
    }
    if (cases.seen.size() <= kMostLogged && kind >= Mishap::vanished) {
        log_.warn("skipping {}{}{}", kind == Mishap::cut_short ? "the end of " : "", what,
                  kind == Mishap::vanished ? ": it has vanished or changed" : "");
    }
}

std::string Mishaps::summary(Mishap kind) const {
    if (count(kind) == 0) {
        return "";
    }
    const bool is_one = count(kind) == 1;
    const std::string number = format_count(count(kind));
    const std::string_view files = is_one ? "file" : "files";
    const std::string example = (is_one ? ": " : "; the first is ") + of(kind).first;
    switch (kind) {
        case Mishap::other_file:
            return fmt::format("ignored {} other {}{}", number, files, example);
        case Mishap::too_new:
            return fmt::format("left {} {} newer than --min-age for later{}", number, files, example);
        case Mishap::unfinished:
            return fmt::format("left {} unfinished {} for later{}", number, files, example);
        case Mishap::vanished:
            return fmt::format("{} {} vanished or changed{}", number, files, example);
        case Mishap::cut_short:
            return fmt::format("used only the whole games of {} {} cut short{}", number, files, example);
        case Mishap::damaged:
            break;
    }
    return fmt::format("skipped {} damaged {}{}", number, files, example);
}

std::vector<std::string> Mishaps::summaries() const {
    std::vector<std::string> lines;
    for (const Mishap kind : {Mishap::other_file, Mishap::too_new, Mishap::unfinished, Mishap::vanished,
                              Mishap::cut_short, Mishap::damaged}) {
        if (count(kind) > 0) {
            lines.push_back(summary(kind));
        }
    }
    return lines;
}

std::string Mishaps::explanation() const {
    std::string text;
    for (const std::string& line : summaries()) {
        text += " (" + line + ")";
    }
    return text;
}

}  // namespace plyline::leela
