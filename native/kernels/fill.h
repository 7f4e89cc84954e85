// Clears the output of a scatter.
#pragma once

#include "kernels/stored.h"
#include "launch.h"

namespace det {

struct Clearing {
  float* values;

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t, int64_t begin, int64_t end) const {
    forEachChannelBlock(width, begin, end, [&](auto groups, int64_t at, int64_t count) {
      const Floats zeros[decltype(groups)::kCount] = {};
      stored(values).write(at, zeros, count);
    });
  }
};

inline void fillWithZeros(const Call& call, Array<float> array) {
  launchWideRows<4>(call, 1, array.size, 1, Clearing{array.data});
}

}  // namespace det
