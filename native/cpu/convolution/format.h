// The operands of a matrix product, in the form that the register-tiled kernel reads.
//
// A product's depth is cut into chunks of kChunk values, and each chunk is encoded as 32-bit words: one
// float32 each, or two 16-bit values. The left operand is made of rows and the right operand of panels:
//
//   row     [words + 1]           one row's words, then its scale
//   panel   [words + 1][kPanel]   the words of kPanel columns side by side, then their scales
//
// Only int16 uses the scales. Words are declared as floats, whatever their bits mean.
#pragma once

#include <array>
#include <span>

#include "kernels/lanes.h"

namespace det::convolution {

/// The sums that stay in registers: 12 vectors where there are 16 registers, and 24 where there are 32.
constexpr int kTileRows = 6;
#if DET_LANES == 16 || defined(__aarch64__)
constexpr int kTileVectors = 4;
#else
constexpr int kTileVectors = 2;
#endif
constexpr int64_t kPanel = kTileVectors * kLanes;

/// Keeps a panel in the first-level cache, and bounds how many values share an int16 scale.
constexpr int64_t kChunk = 256;

/// The product's loop takes this many words a turn.
constexpr int kUnroll = 4;

/// The floats in a cache line.
constexpr int64_t kLine = 16;

/// The product of up to kTileRows rows and one panel.
struct TileProduct {
  const float* rows;
  int64_t rowStride;
  const float* panel;
  int64_t words;
  /// The sums of earlier chunks and the result. Both are [rows][kPanel].
  const float* earlier;
  float* sums;
  /// Where to prefetch 1 / kUnroll of a panel from.
  const float* upcoming;
};

/// A number format, with the kernels that write and multiply it.
struct Format {
  using TileKernel = void (*)(const TileProduct&);

  bool paired;
  /// Encodes up to kLanes rows. An unpaired row may be encoded in place.
  void (*encodeRows)(std::span<const float* const> values, int64_t depth, float* rows, int64_t rowStride);
  /// `values` is [depth][kPanel], with `stride` floats from one line to the next.
  void (*encodePanel)(const float* values, int64_t stride, int64_t depth, float* panel);
  /// By the tile's rows and vectors, less one.
  std::array<std::array<TileKernel, kTileVectors>, kTileRows> tileKernels;

  /// The words that hold a chunk of `depth` values and its padding of zeros.
  int64_t words(int64_t depth) const {
    return paired ? divideUp(depth, 2 * kLanes) * kLanes : roundUp(depth, kUnroll);
  }
};

extern const Format kFloat32;

/// The portable path has no instruction for 16-bit products. NEON's do no more products than its float32
/// ones, so Arm has them in a path of their own.
#ifdef DET_ARM_PAIRS
constexpr bool kHasPairs = true;
#else
constexpr bool kHasPairs = kLanes >= 8;
#endif

/// int16, where the path has it. bfloat16 is no faster, and has ten times the error.
extern const Format& kPairs;

}  // namespace det::convolution
