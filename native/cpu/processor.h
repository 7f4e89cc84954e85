// The instructions that this processor has and its system allows. Each is false on another architecture.
#pragma once

namespace det {

struct Processor {
  /// With FMA.
  bool avx2 = false;
  /// F, BW, DQ, VL and VNNI.
  bool avx512 = false;
  /// Arm's 8-bit dot products.
  bool dotProducts = false;
};

Processor describeProcessor();

}  // namespace det
