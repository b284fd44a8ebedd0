#pragma once

#include <gpumetrics/gpumetrics.hpp>

#include <condition_variable>
#include <future>
#include <thread>

// A named thread that records one job at a time. Wait for each before giving it the next.
class Worker {
public:
    using Job = std::packaged_task<gpumetrics::Recorder()>;

    explicit Worker(const char* name)
        : thread_([this, name](const std::stop_token& stop) {
              gpum_thread_set_name(name);
              for (Job job; (job = next(stop)).valid();) job();
          }) {}

    template <class Record> std::future<gpumetrics::Recorder> run(Record record) {
        const std::scoped_lock lock(mutex_);
        job_ = Job(record);
        changed_.notify_one();
        return job_.get_future();
    }

private:
    Job next(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, stop, [this] { return job_.valid(); });
        return std::move(job_);
    }

    std::mutex mutex_;
    std::condition_variable_any changed_;
    Job job_;
    std::jthread thread_;
};
