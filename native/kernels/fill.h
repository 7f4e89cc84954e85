// Clears the output of a scatter.
#pragma once

#include "launch.h"

namespace det {

inline void fillWithZeros(const Call& call, Array<float> array) {
  launchRows(call, 1, array.size, 1, [=] DET_BODY(int64_t, int64_t begin, int64_t end) {
    for (int64_t at = begin; at < end; at += kLanes) store(array.data + at, Floats{}, end - at);
  });
}

}  // namespace det
