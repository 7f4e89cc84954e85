// Loads the CUDA plug-in, and wraps its handles.
#pragma once

#include <memory>
#include <string>

#include "cuda/table.h"
#include "runtime/backend.h"

namespace det {

struct Plugin {
  const DetPlugin& table;
  /// The GPU's name.
  std::string card;
  std::vector<NamedKernel> kernels;
  Backend backend;
};

/// Throws, with the remedy, unless the library at `path` loads and finds a usable GPU. A process has one
/// plug-in: after a success, every call gives the same.
const Plugin& loadPlugin(const std::string& path);
/// Throws if none has been loaded.
const Plugin& loadedPlugin();

/// Throws the message of a plug-in's failure.
void check(DetError error);

/// The list points into `attributes`.
std::vector<DetAttribute> listAttributes(const Attributes& attributes);

using GpuSession = std::shared_ptr<DetSession>;
using GpuMemory = std::shared_ptr<std::byte>;

GpuSession openGpuSession();
GpuMemory allocateOnGpu(size_t bytes);

}  // namespace det
