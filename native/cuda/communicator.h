// Sums over the ranks' GPUs, with NCCL.
#pragma once

#include "cuda/device.h"
#include "cuda/table.h"
#include "runtime/backend.h"

namespace det::gpu {

/// table.h documents these three.
void prepareNccl(DetNcclId* id);
void joinNccl(const DetNcclId& id, int rank, int size);
void abortNccl();

/// The calls of runtime/collectives.h. They only queue work, on a stream that runs beside the device's.
void allReduceStart(const Call& call);
void allReduceWait(const Call& call);

}  // namespace det::gpu
