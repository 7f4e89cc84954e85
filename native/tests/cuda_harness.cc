#include "tests/cuda_harness.h"

#include <algorithm>
#include <cstdlib>

#include "cpu/paths.h"
#include "runtime/gpu.h"

namespace det::test {

std::vector<const Backend*> backendsUnderTest() {
  const char* plugin = std::getenv("DET_CUDA_PLUGIN");
  return plugin ? std::vector{&loadPlugin(plugin).backend} : usableCpuPaths();
}

void runOnGpu(const Backend& backend, std::string_view kernel, const Call& call) {
  // It lasts, so that kernels meet the workspace that earlier ones left, and CUDA is not called at exit.
  static Gpu& gpu = *new Gpu;
  std::map<void*, std::shared_ptr<Storage>> storages;
  const auto placeAll = [&](const std::vector<Operand>& operands) {
    std::vector<PlacedOperand> placed;
    for (const Operand& operand : operands) {
      placed.push_back({operand, {}});
      if (!operand.present) continue;
      auto& storage = storages[operand.data];
      if (!storage) storage = std::make_shared<Storage>(operand.bytes());
      storage->write({static_cast<const std::byte*>(operand.data), storage->size()});
      placed.back().place = {Place::Kind::buffer, 0, storage};
    }
    return placed;
  };
  Program program(backend);
  program.addCall(std::string(kernel), placeAll(call.inputs), placeAll(call.outputs), call.attributes);
  try {
    gpu.start(program, {});
  } catch (const std::runtime_error& error) {
    // Only messages cross the plug-in's boundary, and tests tell a refusal from a failure by its type.
    if (std::string_view(error.what()).find("CUDA failed") == std::string_view::npos) fail(error.what());
    throw;
  }
  gpu.finish();
  for (const Operand& output : call.outputs) {
    std::copy_n(storages[output.data]->onHost(), output.bytes(), static_cast<std::byte*>(output.data));
  }
}

}  // namespace det::test
