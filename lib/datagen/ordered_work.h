// Jobs that are done on many threads, and whose results are taken in the jobs' order.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace plyline::datagen {

template <typename Job, typename Piece>
class OrderedWork {
public:
    using Worker = std::function<Piece(Job)>;

    struct Plan {
        size_t threads = 1;
        // Nothing at the end. One thread calls it at a time.
        std::function<std::optional<Job>()> next_job;
        // Each thread makes its own, at its first job, and destroys it.
        std::function<Worker()> make_worker;
        // If set, it makes the workers give up soon, by any exception. It is called on destruction.
        std::function<void()> call_off;
    };

    explicit OrderedWork(Plan plan) : plan_(std::move(plan)) {
        try {
            while (threads_.size() < plan_.threads) {
                threads_.emplace_back([this] { serve(); });
            }
        } catch (...) {
            stop();
            throw;
        }
    }
    OrderedWork(const OrderedWork&) = delete;
    OrderedWork& operator=(const OrderedWork&) = delete;
    ~OrderedWork() { stop(); }

    // The next piece, unless it takes longer than a moment. What a job or next_job() has thrown is thrown
    // here, in its turn, so that no earlier piece is lost.
    std::optional<Piece> take() {
        constexpr std::chrono::milliseconds kMoment(50);
        std::unique_lock lock(mutex_);
        const auto is_ready = [&] { return !slots_.empty() && slots_.front().is_done; };
        if (!piece_done_.wait_for(lock, kMoment, is_ready)) {
            return std::nullopt;
        }
        Slot slot = std::move(slots_.front());
        slots_.pop_front();
        room_made_.notify_one();
        if (slot.failure) {
            std::rethrow_exception(slot.failure);
        }
        is_finished_ = !slot.piece;
        return std::move(slot.piece);
    }

    // Whether take() has come to the end of the jobs.
    bool is_finished() const { return is_finished_; }

private:
    // Enough that a long game or a slow disk leaves no thread idle.
    static constexpr size_t kSlotsOfAThread = 16;

    // The last has neither a piece nor a failure.
    struct Slot {
        bool is_done = false;
        std::optional<Piece> piece;
        std::exception_ptr failure;
    };

    // Null once there is no more to do.
    Slot* add_slot() {
        std::unique_lock lock(mutex_);
        room_made_.wait(lock,
                        [&] { return is_stopping_ || slots_.size() < kSlotsOfAThread * plan_.threads; });
        return is_stopping_ || !has_jobs_ ? nullptr : &slots_.emplace_back();
    }

    void serve() {
        Worker worker;
        while (true) {
            std::unique_lock dealing(dealing_mutex_);
            Slot* slot = add_slot();
            if (!slot) {
                return;
            }
            Slot result = {.is_done = true};
            try {
                has_jobs_ = false;
                if (std::optional<Job> job = plan_.next_job()) {
                    has_jobs_ = true;
                    dealing.unlock();
                    if (!worker) {
                        worker = plan_.make_worker();
                    }
                    result.piece = worker(std::move(*job));
                }
            } catch (...) {
                result.failure = std::current_exception();
            }
            const std::scoped_lock lock(mutex_);
            is_stopping_ = is_stopping_ || result.failure;
            *slot = std::move(result);
            piece_done_.notify_one();
        }
    }

    void stop() {
        {
            const std::scoped_lock lock(mutex_);
            is_stopping_ = true;
        }
        room_made_.notify_all();
        if (plan_.call_off) {
            plan_.call_off();
        }
        threads_.clear();
    }

    Plan plan_;
    std::mutex dealing_mutex_;  // Keeps the jobs and the slots in one order.
    bool has_jobs_ = true;
    std::mutex mutex_;
    std::condition_variable room_made_;
    std::condition_variable piece_done_;
    std::deque<Slot> slots_;
    bool is_stopping_ = false;
    bool is_finished_ = false;
    std::vector<std::jthread> threads_;
};

}  // namespace plyline::datagen
