#include "leela/data/encoder.h"

#include <algorithm>
#include <future>

#include "core/checksum.h"
#include "core/error.h"
#include "core/numbers.h"
#include "leela/data/held_out_records.h"
#include "leela/data/windows.h"
#include "leela/shape.h"
#include "stream/hold_out_flags.h"

namespace plyline::leela {
namespace {

// These two are minimal_lczero's.
constexpr uint64_t kDefaultSkipFactor = 32;
constexpr uint64_t kDefaultBufferRecords = uint64_t{1} << 19;
constexpr uint64_t kMostSkipFactor = 1024;
constexpr uint64_t kMostBufferRecords = uint64_t{1} << 28;
// Small, because each held-out game costs the reading of many that are not.
constexpr uint64_t kHeldOutBufferRecords = uint64_t{1} << 15;

struct ChunkStreamSettings {
    InventorySettings inventory;
    WindowSettings windows;
    bool skips_damaged = false;
    std::optional<double> validation_share;  // If the user states it.
    std::map<std::string, std::string> filters;
};

std::vector<Flag> diff_focus_flags() {
    return {
        {"diff-focus-min", "X", "leela: the least chance that diff focus keeps a record (default 1: off)."},
        {"diff-focus-slope", "X", "leela: how that chance grows with the net's error (default 0)."},
        {"diff-focus-q-weight", "X", "leela: the weight of the value in that error (default 6)."},
        {"diff-focus-pol-scale", "X", "leela: with the weight, the divisor of that error (default 3.5)."},
    };
}

DiffFocus read_diff_focus(const Options& options) {
    constexpr double kLeastChance = 0.001;
    constexpr double kLargest = 1000;
    DiffFocus focus;
    focus.least_chance = options.real("diff-focus-min", kLeastChance, 1).value_or(focus.least_chance);
    focus.slope = options.real("diff-focus-slope", 0, kLargest).value_or(focus.slope);
    focus.q_weight = options.real("diff-focus-q-weight", 0, kLargest).value_or(focus.q_weight);
    focus.policy_scale =
        options.real("diff-focus-pol-scale", kLeastChance, kLargest).value_or(focus.policy_scale);
    if (focus.slope > 0 && focus.least_chance == 1) {
        throw UsageError("--diff-focus-slope needs a --diff-focus-min below 1");
    }
    return focus;
}

ChunkStreamSettings read_stream_settings(const stream::StreamRequest& request, const Options& options) {
    ChunkStreamSettings settings = {
        .inventory = {.least_age = options.seconds("min-age").value_or(0),
                      .skips_unfinished = options.is_on("skip-unfinished"),
                      .newest_games = options.count("newest-games").value_or(0)},
        .windows =
            {.sampling = {.seed = request.shard.mixed_into(request.seed),
                          .skip_factor =
                              options.count("skip-factor", 1, kMostSkipFactor).value_or(kDefaultSkipFactor),
                          .focus = read_diff_focus(options),
                          .shard = request.shard},
             .records =
                 options.count("shuffle-buffer-size", 1, kMostBufferRecords).value_or(kDefaultBufferRecords),
             .threads = request.threads},
        .skips_damaged = options.is_on("skip-damaged"),
        .validation_share = stream::stated_validation_share(options),
        .filters = stream::given_flags(diff_focus_flags(), options)};
    if (options.is_on("held-out")) {
        settings.windows.sampling = {.takes_held_out = true};
        settings.windows.records = kHeldOutBufferRecords;
    }
    return settings;
}

// A net that states no input format leaves it to the data, and the learner judges.
WindowSettings for_net(WindowSettings settings, const std::string& net, const Inventory& inventory) {
    const Shape shape = net.empty() ? Shape() : parse_shape(net);
    const uint32_t stated = shape.input_format;
    settings.sampling.adds_short_term = shape.has_short_term_head();
    settings.format = stated == 1 ? find_usual_format(inventory)
                                  : RequiredFormat{*input_format_numbered(stated), "the net"};
    return settings;
}

// A run starts its stream anew whenever a file has come or gone. With the seed alone, each such start would
// draw the same few records from the files that stayed.
WindowSettings seeded_by(const Inventory& inventory, WindowSettings settings) {
    settings.sampling.seed = random_key(settings.sampling.seed, inventory.fingerprint());
    return settings;
}

void write_samples(std::span<const PackedRecord> records, const WritableBatch& batch, size_t first) {
    constexpr size_t kAhead = 4;
    constexpr size_t kLineBytes = 64;
    constexpr size_t kUsualPackedBytes = 512;
    for (size_t next = 0; next < records.size(); ++next) {
        const std::byte* coming = records[std::min(next + kAhead, records.size() - 1)].address();
        for (size_t line = 0; line < kUsualPackedBytes; line += kLineBytes) {
            __builtin_prefetch(coming + line);
        }
        records[next].write_sample(batch, first + next);
    }
}

// Sends one window while another thread makes the next. A cursor is a window's start and a count within it.
class ChunkBatchGenerator final : public stream::BatchGenerator {
public:
    ChunkBatchGenerator(const stream::StreamRequest& request, const ChunkStreamSettings& settings, Log& log)
        : log_(log),
          mishaps_(settings.skips_damaged, log),
          inventory_(request.files, settings.inventory, mishaps_),
          window_settings_(for_net(seeded_by(inventory_, settings.windows), request.net, inventory_)),
          header_{batch_encoding(has_short_term()), request.batch_size} {
        hold_games_out(settings);
        maker_.emplace(inventory_, window_settings_, mishaps_);
        log.info("{}: {} games{}", inventory_.name(), format_count(inventory_.games()),
                 window_settings_.format
                     ? fmt::format(" in input format {}", number_of(window_settings_.format->format))
                     : "");
        for (const Mishap kind : {Mishap::other_file, Mishap::too_new, Mishap::unfinished}) {
            if (mishaps_.count(kind) > 0) {
                log.info("{}", mishaps_.summary(kind));
            }
        }
        other_files_logged_ = mishaps_.count(Mishap::other_file);
    }
    ChunkBatchGenerator(const ChunkBatchGenerator&) = delete;
    ChunkBatchGenerator& operator=(const ChunkBatchGenerator&) = delete;

    ~ChunkBatchGenerator() override {
        cancel_next();
        if (std::uncaught_exceptions() > 0) {
            return;  // An error is one line.
        }
        if (mishaps_.count(Mishap::other_file) > other_files_logged_) {
            log_.info("{}", mishaps_.summary(Mishap::other_file));
        }
        for (const Mishap kind : {Mishap::vanished, Mishap::cut_short, Mishap::damaged}) {
            if (mishaps_.count(kind) > 0) {
                log_.warn("{}", mishaps_.summary(kind));
            }
        }
    }

    const stream::StreamHeader& header() const override { return header_; }

    void seek(const stream::Cursor& cursor) override {
        cancel_next();
        batches_ = cursor.batches;
        current_.start = cursor.window;
        taken_ = cursor.offset;
        if (cursor.fingerprint != header_.fingerprint) {
            header_.become_whole();
            window_settings_.sampling.validation_share = 0;
            window_settings_.sampling.barred.reset();
            maker_.emplace(inventory_, window_settings_, mishaps_);
        }
    }

    void fill_held_out(size_t first, size_t count, std::span<std::byte> payload) const override {
        write_samples(std::span(held_out_.records).subspan(first, count),
                      WritableBatch(payload, header_.batch_size, has_short_term()), 0);
    }

    stream::Cursor fill(std::span<std::byte> payload) override {
        if (!making_.valid()) {
            maker_->make(current_.start, current_, is_cancelled_);
            begin_next();
        }
        stream::clear_padding(payload, header_.encoding, header_.batch_size);
        const WritableBatch batch(payload, header_.batch_size, has_short_term());
        for (size_t filled = 0; filled < batch.size();) {
            while (taken_ >= current_.records.size()) {
                making_.get();
                std::swap(current_, next_);
                taken_ = 0;
                begin_next();
            }
            const size_t count = std::min<size_t>(batch.size() - filled, current_.records.size() - taken_);
            write_samples(std::span(current_.records).subspan(taken_, count), batch, filled);
            taken_ += count;
            filled += count;
        }
        return {header_.fingerprint, ++batches_, current_.start, taken_};
    }

private:
    bool has_short_term() const { return window_settings_.sampling.adds_short_term; }

    void hold_games_out(const ChunkStreamSettings& settings) {
        Sampling& sampling = window_settings_.sampling;
        const double records = estimate_records(inventory_);
        const uint64_t whole_fingerprint = fingerprint();
        sampling.validation_share =
            settings.validation_share.value_or(stream::default_validation_share(records));
        size_t always_held_out = 0;
        if (sampling.validation_share > 0 && !sampling.takes_held_out) {
            HeldOutRecords drawn = draw_held_out_records(inventory_, window_settings_);
            if (drawn.has_most_games && !settings.validation_share) {
                sampling.validation_share = 0;
            } else {
                always_held_out = drawn.always_held_out;
                held_out_ = std::move(drawn.window);
                sampling.barred = std::make_shared<std::unordered_set<uint64_t>>(std::move(drawn.keys));
            }
        }
        header_.fingerprint = fingerprint();
        if (sampling.takes_held_out) {
            return;
        }
        header_.data = {.identity = inventory_.fingerprint(),
                        .positions = std::max<uint64_t>(
                            1, static_cast<uint64_t>((1 - sampling.validation_share) * records)),
                        .filters = settings.filters,
                        .validation_share = sampling.validation_share,
                        .held_out = held_out_.records.size(),
                        .always_held_out = always_held_out};
        if (sampling.validation_share > 0 && !settings.validation_share) {
            header_.data->whole_fingerprint = whole_fingerprint;
        }
    }

    uint64_t fingerprint() const {
        const int format = window_settings_.format ? number_of(window_settings_.format->format) : 0;
        return random_key(inventory_.fingerprint(), window_settings_.sampling.fingerprint(),
                          window_settings_.records, format, header_.batch_size);
    }

    void begin_next() {
        making_ = std::async(std::launch::async,
                             [this, start = current_.end] { maker_->make(start, next_, is_cancelled_); });
    }

    void cancel_next() {
        is_cancelled_ = true;
        making_ = {};  // Waits for the thread.
        is_cancelled_ = false;
    }

    Log& log_;
    Mishaps mishaps_;
    Inventory inventory_;
    WindowSettings window_settings_;
    std::optional<WindowMaker> maker_;
    Window held_out_;
    stream::StreamHeader header_;
    uint64_t other_files_logged_ = 0;

    Window current_;
    Window next_;
    uint64_t taken_ = 0;
    uint64_t batches_ = 0;
    std::atomic<bool> is_cancelled_ = false;
    std::future<void> making_;
};

class ChunkEncoder final : public stream::Encoder {
public:
    std::vector<Flag> flags() const override {
        std::vector<Flag> flags = {
            {"skip-factor", "N", "leela: a pass keeps one record in N (default 32)."},
            {"shuffle-buffer-size", "N", "leela: records that are shuffled together (default 524288)."},
            {"newest-games", "N", "leela: use only the newest N games (default 0: all)."},
            {"min-age", "TIME", "leela: leave out files that changed within this time, such as 5m."},
            {"skip-unfinished", "", "leela: leave out files that changed within a minute and are not whole."},
            {"skip-damaged", "", "leela: skip damaged files and count them, rather than stop."},
        };
        std::ranges::move(diff_focus_flags(), std::back_inserter(flags));
        std::ranges::move(stream::hold_out_flags(), std::back_inserter(flags));
        return flags;
    }

    std::unique_ptr<stream::BatchGenerator> open(const stream::StreamRequest& request, const Options& options,
                                                 Log& log) const override {
        return std::make_unique<ChunkBatchGenerator>(request, read_stream_settings(request, options), log);
    }

    stream::ValidationSource read_validation_set(const stream::StreamRequest& request, size_t samples,
                                                 const Options& options) const override {
        Log silent;
        Mishaps mishaps(false, silent);
        const Inventory inventory(request.files, {}, mishaps);
        const WindowSettings settings = for_net({.sampling = {.focus = read_diff_focus(options)},
                                                 .records = std::max<size_t>(samples, kHeldOutBufferRecords),
                                                 .threads = std::max<size_t>(request.threads, 1)},
                                                request.net, inventory);
        const bool has_short_term = settings.sampling.adds_short_term;
        Window window;
        WindowMaker(inventory, settings, mishaps).make(0, window, false);

        stream::ValidationSet set;
        std::span<const PackedRecord> left(window.records.data(), std::min(samples, window.records.size()));
        while (!left.empty()) {
            const size_t count = std::min(left.size(), request.batch_size);
            set.batches.push_back(
                {count, std::vector<std::byte>(payload_bytes(batch_encoding(has_short_term), count))});
            write_samples(left.first(count), WritableBatch(set.batches.back().payload, count, has_short_term),
                          0);
            left = left.subspan(count);
        }
        return stream::source_of(std::move(set));
    }
};

}  // namespace

const stream::Encoder& encoder() {
    static const ChunkEncoder instance;
    return instance;
}

}  // namespace plyline::leela
