// Products of one chunk, which read their patches where they lie.
#pragma once

#include "cpu/convolution/product.h"
#include "cpu/convolution/sweep.h"

namespace det::convolution {

/// Computes a sweep from the direct method's packed filter, with the same result. Gives false, and does
/// nothing, unless the product is shallow and the map has enough pixels in line to fill the tiles.
bool convolveShallow(Device& device, const Pass& pass, const Images& images, const Sweep& sweep,
                     const ProductLayout& layout, const float* packed);

/// A pointwise convolution of [pixels][depth], on the calling thread. Its output starts at the offset
/// `target`.
void multiplyPixels(const float* source, int64_t pixels, const ProductLayout& layout, const float* packed,
                    const Epilogue& epilogue, int64_t target);

/// The source under one line of the target, as pairs of int16 values. A patch is `runWords` words of each of
/// `lines` lines, and those of pixel i are multiples of `steps[i × stepStride]`.
struct PairedLine {
  const float *words, *steps;
  int64_t stepStride;
  int64_t pixels, pixelWords, runWords, lines, lineWords;
};

void multiplyPairedLine(const PairedLine& line, const ProductLayout& layout, const float* packed,
                        const Epilogue& epilogue, int64_t target, int64_t targetStep);

}  // namespace det::convolution
