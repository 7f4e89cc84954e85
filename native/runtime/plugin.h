// Loads the CUDA plug-in, and wraps its handles.
#pragma once

#include <memory>
#include <string>

#include "cuda/table.h"
#include "runtime/backend.h"

namespace det {

struct Plugin {
  const DetPlugin& table;
  DetCard card;
  std::vector<NamedKernel> kernels;
  Backend backend;
};

/// Throws, with the remedy, unless the library at `path` loads and finds a usable GPU. A process has one
/// plug-in: after a success, every call gives the same. `localRank` picks among the machine's cards.
const Plugin& loadPlugin(const std::string& path, int localRank = 0);
/// Throws if none has been loaded.
const Plugin& loadedPlugin();

/// Throws the message of a plug-in's failure.
void check(DetError error);

/// The list points into `attributes`.
std::vector<DetAttribute> listAttributes(const Attributes& attributes);

using GpuSession = std::shared_ptr<DetSession>;
using GpuMemory = std::shared_ptr<std::byte>;

/// Connects this process's GPU to those of the other ranks, which must all call it. Later calls do nothing.
void connectGpus();

GpuSession openGpuSession();
GpuMemory allocateOnGpu(size_t bytes);

}  // namespace det
