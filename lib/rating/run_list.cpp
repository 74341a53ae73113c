#include "rating/run_list.h"

#include <filesystem>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"
#include "rating/name_file.h"
#include "rating/normal_name.h"

namespace plyline::rating {

std::vector<ListedRun> read_run_list(const std::string& path) {
    std::vector<ListedRun> runs;
    std::set<std::string> players;
    std::set<std::pair<std::string, uint64_t>> trainings;
    for (const NameRow& row : read_rows(path)) {
        const std::vector<std::string>& cells = row.cells;
        if (cells.size() < 3 || cells.size() > 4 || cells[0].empty() || cells[1].empty()) {
            throw Error("{}: a row needs the cells player,setting,seed and perhaps a checkpoint", row.where);
        }
        const std::optional<uint64_t> seed = parse_count(cells[2]);
        if (!seed) {
            throw Error("{}: {} is not a seed such as 42; the file takes no heading", row.where,
                        quote(cells[2]));
        }
        ListedRun run = {normal_name(cells[0]), normal_name(cells[1]), *seed};
        if (!players.insert(run.player).second) {
            throw Error("{}: {} is listed twice", row.where, quote(run.player));
        }
        if (!trainings.emplace(run.setting, run.seed).second) {
            throw Error("{}: {} has the seed {} twice; list one net of each run", row.where,
                        quote(run.setting), run.seed);
        }
        if (cells.size() == 4) {
            run.checkpoint = std::filesystem::path(path).parent_path() / cells[3];
        }
        runs.push_back(std::move(run));
    }
    if (runs.empty()) {
        throw Error("{}: no rows of player,setting,seed", path);
    }
    return runs;
}

}  // namespace plyline::rating
