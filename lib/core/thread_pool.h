// A fixed team of threads that shares out numbered tasks, allocating nothing.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace plyline {

// The cores that this process may use, by its CPU affinity and its cgroup's quota.
size_t available_cores();

class ThreadPool {
public:
    // The caller of run() is one of the threads.
    explicit ThreadPool(size_t threads);
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool();

    size_t size() const { return helpers_.size() + 1; }

    // Calls work(task, thread) for each task below `tasks`, in rising order, on whichever thread is free.
    // Results must not depend on `thread`, which is for choosing scratch space. If tasks throw, the
    // lowest-numbered one's exception is thrown here. One caller at a time.
    template <typename Work>
    void run(size_t tasks, const Work& work) {
        run_erased(tasks, &work, [](const void* erased, size_t task, size_t thread) {
            (*static_cast<const Work*>(erased))(task, thread);
        });
    }

private:
    using Call = void (*)(const void*, size_t, size_t);

    void run_erased(size_t tasks, const void* work, Call call);
    void post_job();
    void take_tasks(size_t thread);
    void serve(size_t thread);
    void stop_helpers();

    std::mutex mutex_;
    std::condition_variable job_posted_;
    std::condition_variable helpers_left_;
    // The mutex is only for sleeping and for failures: a large team would queue for it at every job.
    std::atomic<uint64_t> job_number_ = 0;
    std::atomic<bool> is_stopping_ = false;
    // A helper counts itself busy and then looks whether the job is open. The caller closes the job and then
    // looks whether any is busy. So none reads the next four while they change.
    std::atomic<bool> is_job_open_ = false;
    const void* work_ = nullptr;
    Call call_ = nullptr;
    size_t tasks_ = 0;
    // Apart from the cache line that idle helpers watch.
    alignas(64) std::atomic<size_t> next_task_ = 0;
    std::atomic<size_t> busy_helpers_ = 0;
    std::exception_ptr failure_;
    size_t failed_task_ = 0;
    std::vector<std::thread> helpers_;
};

}  // namespace plyline
