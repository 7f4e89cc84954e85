#include "addon/queue.h"

#include <future>

namespace det::addon {

Queue::Queue(Napi::Env env) : signal_(Signal::New(env, "det", 0, 1, this)), executor_(std::in_place) {
  signal_.Unref(env);
  // Hooks run in reverse, so the executor stops before its signal and the arrays that it borrows are gone.
  env.AddCleanupHook([this] {
    executor_.reset();
    pending_.clear();
  });
}

Napi::Promise Queue::submit(Napi::Object borrowed,
                            const std::function<void(Executor&, Executor::Done)>& start) {
  const Napi::Env env = borrowed.Env();
  pending_.push_back({Napi::Promise::Deferred::New(env), Napi::Persistent(borrowed)});
  try {
    start(executor_.value(), [this](std::optional<std::string> error) {
      auto message = std::make_unique<std::optional<std::string>>(std::move(error));
      if (signal_.NonBlockingCall(message.get()) == napi_ok) message.release();
    });
  } catch (...) {
    pending_.pop_back();
    throw;
  }
  signal_.Ref(env);
  return pending_.back().deferred.Promise();
}

void Queue::await(const std::function<void(Executor&, Executor::Done)>& start) {
  const auto outcome = std::make_shared<std::promise<std::optional<std::string>>>();
  auto ended = outcome->get_future();
  start(executor_.value(),
        [outcome](std::optional<std::string> error) { outcome->set_value(std::move(error)); });
  if (const auto error = ended.get()) fail(*error);
}

void Queue::settle(Napi::Env env, Napi::Function, Queue* queue, std::optional<std::string>* error) {
  const std::unique_ptr<std::optional<std::string>> message(error);
  if (env == nullptr || queue->pending_.empty()) return;
  const Pending job = std::move(queue->pending_.front());
  queue->pending_.pop_front();
  if (queue->pending_.empty()) queue->signal_.Unref(env);
  // These fail only in a worker that is being terminated, where nobody is left to tell.
  try {
    *message ? job.deferred.Reject(Napi::Error::New(env, **message).Value())
             : job.deferred.Resolve(env.Undefined());
  } catch (const Napi::Error&) {
  }
}

}  // namespace det::addon
