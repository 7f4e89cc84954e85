#include "runtime/executor.h"

#include <algorithm>

namespace det {

Executor::~Executor() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Executor::run(std::shared_ptr<Program> program, Run run, int threads, Done done) {
  submit(
      [this, program, run, threads] {
        program->run(run, arena_, devices_.try_emplace(threads, threads).first->second, stopping_);
      },
      std::move(done));
}

void Executor::write(std::shared_ptr<Buffer> buffer, Bytes from, Done done) {
  require(from.size() == buffer->size(), "the data and the buffer differ in length");
  submit([=] { std::ranges::copy(from, buffer->data()); }, std::move(done));
}

void Executor::read(std::shared_ptr<Buffer> buffer, Bytes to, Done done) {
  require(to.size() == buffer->size(), "the data and the buffer differ in length");
  submit([=] { std::copy_n(buffer->data(), to.size(), to.data()); }, std::move(done));
}

void Executor::submit(std::function<void()> work, Done done) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back({std::move(work), std::move(done)});
  }
  changed_.notify_one();
}

void Executor::serve() {
  flushDenormals();
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::optional<std::string> error;
    try {
      job.work();
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    job.done(std::move(error));
  }
}

}  // namespace det
