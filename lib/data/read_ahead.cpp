#include "data/read_ahead.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

namespace plyline::data {
namespace {

class AheadReader final : public EntryReader {
public:
    explicit AheadReader(std::unique_ptr<EntryReader> reader)
        : reader_(std::move(reader)), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

    bool read(Entry& entry) override {
        while (taken_ == current_.size) {
            if (current_.failure) {
                std::rethrow_exception(current_.failure);
            }
            if (current_.is_last) {
                return false;
            }
            take_run();
        }
        prefetch<false>(current_, taken_);
        entry = current_.entries[taken_++];
        return true;
    }

    std::vector<std::string> notes() const override {
        return current_.is_last ? reader_->notes() : std::vector<std::string>();
    }

private:
    // Long enough that waking a thread costs little.
    static constexpr size_t kRunEntries = 4096;

    struct Run {
        std::vector<Entry> entries;
        size_t size = 0;
        bool is_last = false;
        std::exception_ptr failure;  // It follows the entries.
    };

    // A later entry is in the other core's cache, which takes as long to reach as memory.
    template <bool kWrites>
    static void prefetch(const Run& run, size_t index) {
        constexpr size_t kLead = 8;
        const auto* bytes = reinterpret_cast<const std::byte*>(&run.entries[(index + kLead) % kRunEntries]);
        for (size_t offset = 0; offset < sizeof(Entry); offset += 64) {
            __builtin_prefetch(bytes + offset, kWrites);
        }
    }

    void take_run() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return has_handed_; });
        std::swap(current_, handed_);
        has_handed_ = false;
        taken_ = 0;
        changed_.notify_one();
    }

    void fill(Run& run) {
        run.size = 0;
        try {
            run.entries.resize(kRunEntries);
            while (run.size < kRunEntries && reader_->read(run.entries[run.size])) {
                prefetch<true>(run, run.size);
                ++run.size;
            }
        } catch (...) {
            run.failure = std::current_exception();
        }
        run.is_last = run.size < kRunEntries;
    }

    void serve(const std::stop_token& stop) {
        Run run;
        for (bool is_last = false; !is_last;) {
            fill(run);
            is_last = run.is_last;
            std::unique_lock lock(mutex_);
            if (!changed_.wait(lock, stop, [&] { return !has_handed_; })) {
                return;
            }
            std::swap(run, handed_);
            has_handed_ = true;
            changed_.notify_one();
        }
    }

    std::unique_ptr<EntryReader> reader_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    Run handed_;
    bool has_handed_ = false;
    // Apart from the cache line that the thread reads for each entry.
    alignas(64) Run current_;
    size_t taken_ = 0;
    std::jthread thread_;
};

}  // namespace

std::unique_ptr<EntryReader> read_ahead(std::unique_ptr<EntryReader> reader) {
    return std::make_unique<AheadReader>(std::move(reader));
}

}  // namespace plyline::data
