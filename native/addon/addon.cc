// The functions that JavaScript sees. src/addon.ts declares their types.
#include "addon/queue.h"
#include "addon/values.h"
#include "cpu/paths.h"
#include "kernels/operations.h"
#include "runtime/driver.h"
#include "runtime/ranks.h"
#include "search/selective_search.h"

namespace det::addon {
namespace {

constexpr int kMaxThreads = 1024;

const Backend& toBackend(Napi::Value value) {
  const std::string name = value.As<Napi::String>();
  return name == "cuda" ? loadedPlugin().backend : cpuPath(name);
}

struct Queues {
  explicit Queues(Napi::Env env) : programs(env) {}

  /// The shortest of the first `limit` queues for searches. One is made only when the others are busy.
  Queue& forSearch(Napi::Env env, size_t limit) {
    const auto end = searches.begin() + std::min(limit, searches.size());
    const auto shortest = std::ranges::min_element(searches.begin(), end, {}, &Queue::length);
    if (shortest != end && (shortest->length() == 0 || searches.size() >= limit)) return *shortest;
    return searches.emplace_back(env);
  }

  Queue programs;
  /// Searches share no memory with programs. On their own threads, they hold up neither a GPU nor each other.
  std::deque<Queue> searches;
  /// Messages between ranks wait for no program, and hold none up.
  std::optional<Queue> messages;
};

Queue& queueOf(Napi::Env env) { return env.GetInstanceData<Queues>()->programs; }

Napi::Array toStrings(Napi::Env env, const std::vector<const char*>& strings) {
  Napi::Array array = Napi::Array::New(env);
  for (const char* string : strings) array.Set(array.Length(), string);
  return array;
}

Napi::Value createBuffer(const Napi::CallbackInfo& info) {
  const int64_t bytes = toInteger(info[0], 0, int64_t(1) << 40, "a buffer's size");
  return toHandle(info.Env(), std::make_shared<Storage>(bytes), bytes);
}

/// Programs and queued work that use the object keep their own shares of it.
template <class T>
void release(const Napi::CallbackInfo& info) {
  shareOf<T>(info[0]).reset();
}

template <void (Executor::*copy)(std::shared_ptr<Storage>, Bytes, Executor::Done)>
Napi::Value transfer(const Napi::CallbackInfo& info) {
  const auto buffer = fromHandle<Storage>(info[0]);
  const Bytes bytes = toBytes(info[1]);
  return queueOf(info.Env()).submit(info[1].As<Napi::Object>(), [&](Executor& executor, Executor::Done done) {
    (executor.*copy)(buffer, bytes, std::move(done));
  });
}

Napi::Value createProgram(const Napi::CallbackInfo& info) {
  constexpr int64_t kBytesOfCall = 1024;
  const auto program = std::make_shared<Program>(toBackend(info[0]));
  const auto calls = toList(info[1], [](Napi::Value call) { return call.As<Napi::Object>(); });
  for (const Napi::Object& call : calls) {
    program->addCall(call.Get("kernel").As<Napi::String>(), toList(call.Get("inputs"), toOperand),
                     toList(call.Get("outputs"), toOperand), toAttributes(call.Get("attributes")));
  }
  for (const PlacedOperand& result : toList(info[2], toOperand)) program->addResult(result);
  return toHandle(info.Env(), program, int64_t(calls.size()) * kBytesOfCall);
}

Napi::Value run(const Napi::CallbackInfo& info) {
  const auto program = fromHandle<Program>(info[0]);
  const int threads = int(toInteger(info[3], 1, kMaxThreads, "threads"));
  Napi::Array borrowed = Napi::Array::New(info.Env());
  const auto borrow = [&](Napi::Value array) {
    borrowed.Set(borrowed.Length(), array);
    return toBytes(array);
  };
  Run run{toList(info[1], borrow), toList(info[2], borrow), {}};
  if (!info[4].IsUndefined()) {
    const Bytes bytes = borrow(info[4]);
    require(info[4].As<Napi::TypedArray>().TypedArrayType() == napi_float64_array,
            "timings must be a Float64Array");
    run.timings = {reinterpret_cast<double*>(bytes.data()), bytes.size() / sizeof(double)};
  }
  return queueOf(info.Env()).submit(borrowed, [&](Executor& executor, Executor::Done done) {
    executor.run(program, std::move(run), threads, std::move(done));
  });
}

void runBlocking(const Napi::CallbackInfo& info) {
  const auto program = fromHandle<Program>(info[0]);
  Run run{{}, toList(info[1], toBytes), {}};
  queueOf(info.Env()).await([&](Executor& executor, Executor::Done done) {
    executor.run(program, std::move(run), 1, std::move(done));
  });
}

Napi::Value selectiveSearch(const Napi::CallbackInfo& info) {
  const int width = int(toInteger(info[1], 1, search::kMaxPixels, "width"));
  const int height = int(toInteger(info[2], 1, search::kMaxPixels / width, "height"));
  const int threads = int(toInteger(info[4], 1, kMaxThreads, "threads"));
  const Bytes pixels = toBytes(info[0]), boxes = toBytes(info[3]);
  require(pixels.size() == size_t(width) * height * search::kChannels,
          "the pixels are not width × height × 3");
  require(info[3].As<Napi::TypedArray>().TypedArrayType() == napi_int32_array, "boxes must be an Int32Array");
  const auto work = [=](Device& device) {
    const search::Image image{reinterpret_cast<const uint8_t*>(pixels.data()), width, height};
    const auto found = search::selectiveSearch(image, boxes.size() / sizeof(search::Box), device);
    std::ranges::fill(boxes, std::byte{0xff});
    std::ranges::copy(std::as_bytes(std::span(found)), boxes.begin());
  };
  Napi::Array borrowed = Napi::Array::New(info.Env());
  for (const size_t index : {0, 3}) borrowed.Set(borrowed.Length(), info[index]);
  const int atOnce = (threads + search::kMaxThreads - 1) / search::kMaxThreads;
  Queue& queue = info.Env().GetInstanceData<Queues>()->forSearch(info.Env(), atOnce);
  return queue.submit(borrowed, [&](Executor& executor, Executor::Done done) {
    executor.compute(work, threads / atOnce, std::move(done));
  });
}

Napi::Value loadCuda(const Napi::CallbackInfo& info) {
  const int localRank = int(toInteger(info[1], 0, INT32_MAX, "the local rank"));
  const Plugin& plugin = loadPlugin(info[0].As<Napi::String>(), localRank);
  std::vector<const char*> kernels;
  for (const NamedKernel& kernel : plugin.kernels) kernels.push_back(kernel.name);
  Napi::Object result = Napi::Object::New(info.Env());
  result.Set("name", plugin.card.name);
  result.Set("identity", plugin.card.identity);
  result.Set("kernels", toStrings(info.Env(), kernels));
  return result;
}

Napi::Value seesCard(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), driverSeesCard());
}

Napi::Value joinRanks(const Napi::CallbackInfo& info) {
  const Ranks& ranks = Ranks::join(info[0].As<Napi::String>());
  Napi::Object result = Napi::Object::New(info.Env());
  result.Set("rank", ranks.world().rank);
  result.Set("size", ranks.world().size);
  result.Set("localSize", ranks.world().localSize);
  result.Set("cores", ranks.cores());
  return result;
}

Napi::Value gather(const Napi::CallbackInfo& info) {
  Ranks& ranks = Ranks::joined();
  const Bytes own = toBytes(info[0]), all = toBytes(info[1]);
  Napi::Array borrowed = Napi::Array::New(info.Env());
  for (const size_t index : {0, 1}) borrowed.Set(borrowed.Length(), info[index]);
  auto& queue = info.Env().GetInstanceData<Queues>()->messages;
  if (!queue) queue.emplace(info.Env());
  return queue->submit(borrowed, [&](Executor& executor, Executor::Done done) {
    executor.compute([&ranks, own, all](Device&) { ranks.gather(own, all); }, 1, std::move(done));
  });
}

void abandonRanks(const Napi::CallbackInfo&) { Ranks::joined().abandon(); }

void leaveRanks(const Napi::CallbackInfo&) { Ranks::joined().leave(); }

Napi::Value planConvolution(const Napi::CallbackInfo& info) {
  const ConvolutionPlan plan = toBackend(info[0]).planConvolution(toAttributes(info[1]));
  Napi::Object result = Napi::Object::New(info.Env());
  result.Set("algorithm", plan.algorithm);
  result.Set("packedBytes", double(plan.packedBytes));
  result.Set("fusible", plan.fusible);
  result.Set("joinable", plan.joinable);
  result.Set("quantizedBytes", double(plan.quantizedBytes));
  result.Set("planarLanes", double(plan.planarLanes));
  result.Set("planarBytes", double(plan.planarBytes));
  return result;
}

Napi::Object describeElementwise(Napi::Env env) {
#define DET_NAME(name, ...) #name,
  Napi::Object description = Napi::Object::New(env);
  description.Set("operations", toStrings(env, {DET_OPERATIONS(DET_NAME)}));
  description.Set("activations", toStrings(env, {"none", DET_ACTIVATIONS(DET_NAME)}));
  description.Set("maxSteps", kMaxSteps);
  description.Set("maxViews", kMaxViews);
  description.Set("maxResults", kMaxResults);
  return description;
}

Napi::Object initialise(Napi::Env env, Napi::Object exports) {
  env.SetInstanceData(new Queues(env));
  std::vector<const char*> paths;
  for (const Backend* path : usableCpuPaths()) paths.push_back(path->name);
  exports.Set("cpuPaths", toStrings(env, paths));
  exports.Set("elementwise", describeElementwise(env));
  exports.Set("createBuffer", Napi::Function::New(env, createBuffer));
  exports.Set("releaseBuffer", Napi::Function::New(env, release<Storage>));
  exports.Set("releaseProgram", Napi::Function::New(env, release<Program>));
  exports.Set("write", Napi::Function::New(env, transfer<&Executor::write>));
  exports.Set("read", Napi::Function::New(env, transfer<&Executor::read>));
  exports.Set("createProgram", Napi::Function::New(env, createProgram));
  exports.Set("run", Napi::Function::New(env, run));
  exports.Set("runBlocking", Napi::Function::New(env, runBlocking));
  exports.Set("selectiveSearch", Napi::Function::New(env, selectiveSearch));
  exports.Set("loadCuda", Napi::Function::New(env, loadCuda));
  exports.Set("driverSeesCard", Napi::Function::New(env, seesCard));
  exports.Set("joinRanks", Napi::Function::New(env, joinRanks));
  exports.Set("gather", Napi::Function::New(env, gather));
  exports.Set("abandonRanks", Napi::Function::New(env, abandonRanks));
  exports.Set("leaveRanks", Napi::Function::New(env, leaveRanks));
  exports.Set("planConvolution", Napi::Function::New(env, planConvolution));
  return exports;
}

}  // namespace

NODE_API_MODULE(det, initialise)

}  // namespace det::addon
