// Fills in the plug-in's table. No exception crosses it.
#include <array>
#include <atomic>
#include <bit>
#include <cstdio>

#include "cuda/communicator.h"
#include "cuda/session.h"
#include "kernels/kernels.h"
#include "runtime/collectives.h"

#ifdef DET_EMULATED
#include "cuda/emulation/spoil.h"
#endif

struct DetSession : det::gpu::Session {};
struct DetGraph : det::gpu::Graph {
  using Graph::Graph;
};

namespace det::gpu {
namespace {

#define DET_ENTRY(name) {#name, kernels::name},
#define DET_NAME(name) #name,
constexpr NamedKernel kKernels[] = {DET_SHARED_KERNELS(DET_ENTRY) DET_DEVICE_KERNELS(DET_ENTRY)};
constexpr const char* kNames[] = {DET_SHARED_KERNELS(DET_NAME) DET_DEVICE_KERNELS(DET_NAME) nullptr};
constexpr NamedKernel kCollectives[] = {{kAllReduceStart, allReduceStart}, {kAllReduceWait, allReduceWait}};

/// Ampere brought asynchronous copies, and bfloat16 and TF32 products.
constexpr int kLeastCapability = 8;
constexpr uintptr_t kAlignment = 16;

/// Negative until it has been chosen.
std::atomic<int> chosenCard{-1};

/// CUDA keeps a current card for each thread, and starts every thread on the first.
void enterCard() {
  thread_local int entered = -1;
  const int card = chosenCard;
  if (card == entered) return;
  check(cudaSetDevice(card));
  entered = card;
}

template <class Work>
DetError errorOf(const Work& work) {
  thread_local std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

template <class Work>
DetError attempt(const Work& work) {
  return errorOf([&] {
    enterCard();
    work();
  });
}

template <class Object>
void retireObject(Object* object) {
  errorOf([&] { retire([object] { delete object; }); });
}

DetCard describeCard(const cudaDeviceProp& card, int driver) {
  DetCard described;
  std::snprintf(described.name, sizeof described.name, "%s", card.name);
  const auto [first, second] = std::bit_cast<std::array<unsigned long long, 2>>(card.uuid);
  std::snprintf(described.identity, sizeof described.identity, "%016llx%016llx, CUDA %d", first, second,
                driver);
  return described;
}

DetCard chooseCard(int localRank) {
  const auto dotted = [](int major, int minor) {
    return std::to_string(major) + "." + std::to_string(minor);
  };
  const std::string needed = dotted(CUDART_VERSION / 1000, 0);
  int driver = 0, cards = 0;
  check(cudaDriverGetVersion(&driver));
  require(driver > 0, "No NVIDIA driver is installed. Install one for CUDA " + needed + " or newer.");
  require(driver / 1000 >= CUDART_VERSION / 1000, "The NVIDIA driver is for CUDA " +
                                                      dotted(driver / 1000, driver % 1000 / 10) +
                                                      ". Update it to one for CUDA " + needed + " or newer.");
  const cudaError_t counted = cudaGetDeviceCount(&cards);
  require(
      counted != cudaErrorNoDevice,
      "The NVIDIA driver sees no GPU. Check CUDA_VISIBLE_DEVICES, and that a container was given the GPU.");
  check(counted);
  cudaDeviceProp card;
  check(cudaGetDeviceProperties(&card, localRank % cards));
  require(card.major >= kLeastCapability, std::string(card.name) + " has compute capability " +
                                              dotted(card.major, card.minor) + ". Use a card of " +
                                              dotted(kLeastCapability, 0) + " (Ampere) or newer.");
  chosenCard = localRank % cards;
  return describeCard(card, driver);
}

Attributes toAttributes(std::span<const DetAttribute> list) {
  Attributes attributes;
  for (const auto& [name, values, count] : list) attributes.set(name, {values, values + count});
  return attributes;
}

Graph::Step toStep(const DetCall& from) {
  const std::string_view name = from.kernel;
  const bool isCollective = name == kAllReduceStart || name == kAllReduceWait;
  const std::span<const NamedKernel> table =
      isCollective ? std::span<const NamedKernel>(kCollectives) : kKernels;
  const auto kernel = std::ranges::find(table, name, &NamedKernel::name);
  require(kernel != table.end(), "there is no CUDA kernel named " + std::string(from.kernel));
  Call call{{}, {}, toAttributes({from.attributes, from.attributeCount})};
  for (size_t index = 0; index < from.inputCount + from.outputCount; ++index) {
    const auto& [dtype, shape, rank, data] = from.operands[index];
    require(uintptr_t(data) % kAlignment == 0, "an operand is not aligned");
    (index < from.inputCount ? call.inputs : call.outputs)
        .push_back({DType(std::max(dtype, 0)), {shape, shape + rank}, data, dtype >= 0});
  }
#ifdef DET_EMULATED
  return {emulation::spoilIfNamed(*kernel), std::move(call), isCollective};
#else
  return {*kernel, std::move(call), isCollective};
#endif
}

DetError planConvolution(const DetAttribute* attributes, size_t count, int* algorithm, int64_t* bytes) {
  return attempt([&] {
    const ConvolutionPlan plan = kernels::planConvolution(toAttributes({attributes, count}));
    *algorithm = plan.algorithm;
    *bytes = plan.packedBytes;
  });
}

DetError createGraph(const DetCall* calls, size_t count, DetGraph** graph) {
  return attempt([&] {
    std::vector<Graph::Step> steps;
    for (const DetCall& call : std::span(calls, count)) steps.push_back(toStep(call));
    *graph = new DetGraph(std::move(steps));
  });
}

constexpr DetPlugin kPlugin{
    .version = kDetPluginVersion,
    .kernels = kNames,
    .planConvolution = planConvolution,
    .chooseCard = [](int localRank,
                     DetCard* card) { return attempt([&] { *card = chooseCard(localRank); }); },
    .open = [](DetSession** session) { return attempt([&] { *session = new DetSession; }); },
    .close = retireObject<DetSession>,
    .allocate = [](size_t bytes,
                   void** block) { return attempt([&] { *block = allocate(Memory::device, bytes); }); },
    .release = [](void* block) { errorOf([&] { release(Memory::device, block); }); },
    .upload = [](DetSession* session, const DetCopy* copies,
                 size_t count) { return attempt([&] { session->upload({copies, count}); }); },
    .download = [](DetSession* session, DetCopy copy) { return attempt([&] { session->download(copy); }); },
    .createGraph = createGraph,
    .destroyGraph = retireObject<DetGraph>,
    .start = [](DetSession* session, DetGraph* graph,
                DetRun run) { return attempt([&] { session->start(*graph, run); }); },
    .canFinish = [](DetSession* session) { return int(session->canFinish()); },
    .finish = [](DetSession* session) { return attempt([&] { session->finish(); }); },
    .prepareNccl = [](DetNcclId* id) { return attempt([&] { prepareNccl(id); }); },
    .joinNccl = [](const DetNcclId* id, int rank,
                   int size) { return attempt([&] { joinNccl(*id, rank, size); }); },
    .abortNccl = [] { attempt(abortNccl); }};

}  // namespace
}  // namespace det::gpu

extern "C" __attribute__((visibility("default"))) const DetPlugin* detPlugin() { return &det::gpu::kPlugin; }
