// Brings a run's results to the host.
#pragma once

#include <span>

#include "cuda/device.h"
#include "cuda/table.h"

namespace det::gpu {

/// Queues copies from the device to pinned host memory. Both ends of each are aligned to 4 bytes.
void queueResults(Device& device, std::span<const DetCopy> copies);

}  // namespace det::gpu
