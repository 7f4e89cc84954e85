#include "runtime/plugin.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <stdexcept>

#include "runtime/ranks.h"
#include "runtime/system.h"

namespace det {
namespace {

/// Never freed or unloaded: handles may outlive every owner, and CUDA has exit handlers of its own.
std::atomic<const Plugin*> loaded{nullptr};

ConvolutionPlan planConvolution(const Attributes& attributes) {
  const std::vector<DetAttribute> list = listAttributes(attributes);
  ConvolutionPlan plan{};
  check(loadedPlugin().table.planConvolution(list.data(), list.size(), &plan.algorithm, &plan.packedBytes));
  return plan;
}

const DetPlugin& openTable(const std::string& path) {
  const system::Library library(path);
  require(library.handle, "The CUDA plug-in did not load: " + library.failure + ". Build det again.");
  const auto entry = library.find<decltype(detPlugin)>("detPlugin");
  require(entry && entry()->version == kDetPluginVersion,
          path + " is not a CUDA plug-in for this version of det. Build det again.");
  return *entry();
}

}  // namespace

void check(DetError error) {
  if (error) throw std::runtime_error(error);
}

const Plugin& loadPlugin(const std::string& path, int localRank) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (loaded) return *loaded;
  const DetPlugin& table = openTable(path);
  DetCard card;
  check(table.chooseCard(localRank, &card));
  auto* plugin = new Plugin{table, card, {}, {}};
  for (const char* const* name = table.kernels; *name; ++name) plugin->kernels.push_back({*name, nullptr});
  plugin->backend = {"cuda", plugin->kernels, planConvolution, true};
  loaded = plugin;
  return *plugin;
}

const Plugin& loadedPlugin() {
  require(loaded, "the CUDA plug-in has not been loaded");
  return *loaded;
}

std::vector<DetAttribute> listAttributes(const Attributes& attributes) {
  std::vector<DetAttribute> list;
  for (const auto& [name, values] : attributes.entries())
    list.push_back({name.c_str(), values.data(), values.size()});
  return list;
}

void connectGpus() {
  static std::mutex mutex;
  static bool isConnected = false;
  const std::lock_guard lock(mutex);
  if (isConnected) return;
  const DetPlugin& table = loadedPlugin().table;
  Ranks& ranks = Ranks::joined();
  const auto [rank, size, localSize] = ranks.world();
  DetNcclId id{};
  check(table.prepareNccl(rank == 0 ? &id : nullptr));
  // A rank may also fail while the others wait for it to join.
  ranks.onFailure(table.abortNccl);
  // As a sum with the others' zeros, the id keeps its place in the order of the programs' own sums.
  std::vector<float> values(std::begin(id.bytes), std::end(id.bytes));
  ranks.startSum(values);
  ranks.await(values.data());
  std::ranges::copy(values, id.bytes);
  check(table.joinNccl(&id, rank, size));
  isConnected = true;
}

GpuSession openGpuSession() {
  const DetPlugin& table = loadedPlugin().table;
  DetSession* session = nullptr;
  check(table.open(&session));
  return {session, table.close};
}

GpuMemory allocateOnGpu(size_t bytes) {
  const DetPlugin& table = loadedPlugin().table;
  void* block = nullptr;
  check(table.allocate(bytes, &block));
  return {static_cast<std::byte*>(block), table.release};
}

}  // namespace det
