// Attention in 16 bits, as two planar products with a query in each lane.
#pragma once

#include "cpu/device.h"
#include "kernels/attention.h"

namespace det::planar {

/// Whether `attend` may compute it, and would be faster than float32.
bool attentionPays(const attention::Forward& operands);

/// The queries' and the keys' channels from `keyDepth` on are zero.
void attend(Device& device, const attention::Forward& operands, int keyDepth);

}  // namespace det::planar
