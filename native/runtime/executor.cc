#include "runtime/executor.h"

#include <algorithm>
#include <chrono>

#include "runtime/ranks.h"

namespace det {
namespace {

using Clock = std::chrono::steady_clock;

/// After a run on the GPU, the thread polls this long for the next. Waking it would delay a small model.
constexpr auto kStayAwake = std::chrono::milliseconds(2);

std::optional<std::string> errorOf(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const std::exception& failure) {
    return failure.what();
  }
}

}  // namespace

Executor::~Executor() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Executor::run(std::shared_ptr<Program> program, Run run, int threads, Done done) {
  const auto work = [this, program, run, threads] {
    Ranks* ranks = program->sums() > 0 ? &Ranks::joined() : nullptr;
    try {
      if (program->backend.isGpu) return (gpu_ ? *gpu_ : gpu_.emplace()).start(*program, run);
      program->run(run, arena_, device(threads), stopping_);
    } catch (...) {
      // The others would wait for the rest of its sums, and those that it started still write to the arena.
      if (ranks) ranks->abandon();
      throw;
    }
  };
  submit({work, std::move(done), program->backend.isGpu});
}

void Executor::write(std::shared_ptr<Storage> buffer, Bytes from, Done done) {
  require(from.size() == buffer->size(), "the data and the buffer differ in length");
  submit({[=] { buffer->write(from); }, std::move(done)});
}

void Executor::read(std::shared_ptr<Storage> buffer, Bytes to, Done done) {
  require(to.size() == buffer->size(), "the data and the buffer differ in length");
  submit({[=] { std::copy_n(buffer->onHost(), to.size(), to.data()); }, std::move(done)});
}

void Executor::compute(std::function<void(Device&)> work, int threads, Done done) {
  submit({[this, work, threads] { work(device(threads)); }, std::move(done)});
}

void Executor::submit(Job job) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  changed_.notify_one();
}

void Executor::finishOnGpu() {
  if (!onGpu_) return;
  onGpu_->done(errorOf([this] { gpu_->finish(); }));
  onGpu_.reset();
}

void Executor::serve() {
  flushDenormals();
  Clock::time_point awakeUntil;
  while (true) {
    std::unique_lock lock(mutex_);
    const auto isWanted = [this] { return stopping_ || onGpu_ || !jobs_.empty(); };
    if (!isWanted() && Clock::now() < awakeUntil) {
      lock.unlock();
      std::this_thread::yield();
      continue;
    }
    changed_.wait(lock, isWanted);
    if (stopping_) return;
    if (jobs_.empty()) {
      // CUDA's own wait polls too, but would not notice a new job.
      lock.unlock();
      gpu_->canFinish() ? finishOnGpu() : std::this_thread::yield();
      awakeUntil = Clock::now() + kStayAwake;
      continue;
    }
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    if (!job.onGpu) finishOnGpu();
    std::optional<std::string> error = errorOf(job.work);
    finishOnGpu();
    if (job.onGpu && !error) {
      onGpu_ = std::move(job);
    } else {
      job.done(std::move(error));
    }
  }
}

}  // namespace det
