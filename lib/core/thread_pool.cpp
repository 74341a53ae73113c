#include "core/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "core/bytes.h"
#include "core/error.h"
#include "core/stopwatch.h"

namespace plyline {
namespace {

// Waking a sleeping core takes longer than most gaps between the stages of a step. Yielding lets another
// process of the pipeline have the core meanwhile.
template <typename Condition>
void wait_until(std::mutex& mutex, std::condition_variable& changed, const Condition& is_done) {
    constexpr double kSpinSeconds = 200e-6;
    const Stopwatch spinning;
    while (spinning.seconds() < kSpinSeconds) {
        if (is_done()) {
            return;
        }
        std::this_thread::yield();
    }
    std::unique_lock lock(mutex);
    changed.wait(lock, is_done);
}

}  // namespace

size_t available_cores() {
    size_t cores = std::thread::hardware_concurrency();
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        cores = static_cast<size_t>(CPU_COUNT(&allowed));
    }
    size_t quota = 0;
    size_t period = 0;
    std::ifstream limit("/sys/fs/cgroup/cpu.max");  // "QUOTA PERIOD", or "max PERIOD" for no limit.
    if (limit >> quota >> period && period > 0) {
        cores = std::min(cores, divide_up(quota, period));
    }
    return std::max<size_t>(cores, 1);
}

ThreadPool::ThreadPool(size_t threads) {
    try {
        for (size_t thread = 1; thread < threads; ++thread) {
            helpers_.emplace_back([this, thread] { serve(thread); });
        }
    } catch (const std::system_error&) {
        stop_helpers();
        throw Error("cannot start {} threads: out of memory, or too many processes", threads);
    } catch (...) {
        stop_helpers();
        throw;
    }
}

ThreadPool::~ThreadPool() {
    stop_helpers();
}

void ThreadPool::stop_helpers() {
    is_stopping_ = true;
    post_job();
    for (std::thread& helper : helpers_) {
        helper.join();
    }
}

void ThreadPool::post_job() {
    {
        const std::scoped_lock lock(mutex_);
        ++job_number_;
    }
    job_posted_.notify_all();
}

void ThreadPool::run_erased(size_t tasks, const void* work, Call call) {
    if (tasks == 0) {
        return;
    }
    work_ = work;
    call_ = call;
    tasks_ = tasks;
    next_task_ = 0;
    is_job_open_ = true;
    post_job();

    take_tasks(0);

    // A helper that the system has not run yet is not waited for: it will find the job closed.
    is_job_open_ = false;
    wait_until(mutex_, helpers_left_, [this] { return busy_helpers_ == 0; });
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }
}

void ThreadPool::take_tasks(size_t thread) {
    for (size_t task = next_task_++; task < tasks_; task = next_task_++) {
        try {
            call_(work_, task, thread);
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            if (!failure_ || task < failed_task_) {
                failure_ = std::current_exception();
                failed_task_ = task;
            }
            next_task_ = tasks_;
        }
    }
}

void ThreadPool::serve(size_t thread) {
    uint64_t last_job = 0;
    while (true) {
        wait_until(mutex_, job_posted_, [&] { return job_number_ != last_job; });
        last_job = job_number_;
        if (is_stopping_) {
            return;
        }
        ++busy_helpers_;
        if (is_job_open_) {
            take_tasks(thread);
        }
        if (--busy_helpers_ == 0) {
            const std::scoped_lock lock(mutex_);
            helpers_left_.notify_one();
        }
    }
}

}  // namespace plyline
