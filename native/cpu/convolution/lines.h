// The parts of the method kLines that the choice of algorithm and the fused blocks use.
#pragma once

#include "cpu/convolution/product.h"
#include "kernels/convolution.h"

namespace det::convolution {

/// Whether the method can compute this direction.
bool fitsLines(const Geometry& geometry, Direction direction);

/// A pointwise convolution of [pixels][depth], on the calling thread. Its output starts at the offset
/// `target`.
void multiplyLine(const float* source, int64_t pixels, const ProductLayout& layout, const float* packed,
                  const Epilogue& epilogue, int64_t target);

}  // namespace det::convolution
