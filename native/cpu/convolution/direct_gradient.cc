// The filter gradient as a product whose depth is the pixels: dyᵀ [filter][pixel] times patches
// [pixel][value].
//
// The threads encode a slab of pixels together and then share out the result, so each value is encoded once
// and each sum has one owner.
#include "cpu/convolution/method.h"
#include "cpu/convolution/patches.h"
#include "cpu/convolution/product.h"

namespace det::convolution {
namespace {

constexpr int64_t kBlockRows = 24 * kTileRows;
constexpr int64_t kBlockColumns = 256;

/// A slab should fit the last-level cache, but be deep enough that adding it to the result costs little.
constexpr int64_t kSlabValues = 1 << 20;
constexpr int64_t kMinSlabChunks = 2;

/// Some pixels of every group, encoded.
class Slab {
 public:
  Slab(Device& device, const Format& format, const FilterGradient& gradient, Range pixels)
      : device_(device),
        gradient_(gradient),
        pixels_(pixels),
        layout_{format, pixels.size(), gradient.geometry.filterSize()},
        filters_(gradient.geometry.groupFilters()),
        chunkSize_(roundUp(filters_, kPanel) * layout_.rowStride()),
        groupSize_(layout_.size() + layout_.chunks() * chunkSize_),
        memory_(device.workspace<float>(gradient.geometry.groups * groupSize_)) {}

  void encode() const {
    const int64_t filterStrips = divideUp(filters_, kStrip);
    const int64_t strips = filterStrips + divideUp(layout_.columns, kStrip), chunks = layout_.chunks();
    device_.parallelFor(gradient_.geometry.groups * chunks * strips, [&](int64_t task, int thread) {
      const int64_t group = task / strips / chunks, chunk = task / strips % chunks, index = task % strips;
      float* strip = device_.scratch<float>(thread, kStripSize);
      if (index < filterStrips) return encodeGradients(group, chunk, piece(index, kStrip, filters_), strip);
      encodePatches(group, chunk, piece(index - filterStrips, kStrip, layout_.columns), strip);
    });
  }

  void addToResult() const {
    const Epilogue epilogue{.output = gradient_.dw, .residual = pixels_.begin > 0 ? gradient_.dw : nullptr};
    const auto multiplyBlock = [&](int64_t group, Range filters, Range columns, int thread) {
      int64_t starts[kBlockRows];
      for (int64_t row = 0; row < filters.size(); ++row) {
        starts[row] = (group * filters_ + filters.begin + row) * layout_.columns;
      }
      float* sums = device_.scratch<float>(thread, BlockProduct::sumsSize(kBlockRows, kBlockColumns));
      for (int64_t chunk = 0; chunk < layout_.chunks(); ++chunk) {
        BlockProduct{layout_, chunk, row(group, chunk, filters.begin), filters.size(), right(group),
                     columns, sums}
            .accumulateInto(epilogue, starts, 0);
      }
    };
    forEachBlock(device_, gradient_.geometry.groups, Cut(filters_, kTileRows, kBlockRows),
                 Cut(layout_.columns, kPanel, kBlockColumns), multiplyBlock);
  }

 private:
  static constexpr int64_t kPixelsAhead = 8;

  float* right(int64_t group) const { return memory_ + group * groupSize_; }
  float* row(int64_t group, int64_t chunk, int64_t filter) const {
    return right(group) + layout_.size() + chunk * chunkSize_ + filter * layout_.rowStride();
  }

  void encodeGradients(int64_t group, int64_t chunk, Range filters, float* strip) const {
    const Range lines = layout_.chunk(chunk);
    const int64_t stride = gradient_.output.channels;
    const float* dy =
        gradient_.dy + (pixels_.begin + lines.begin) * stride + group * filters_ + filters.begin;
    for (int64_t line = 0; line < lines.size(); ++line) {
      for (int64_t at = 0; at < filters.size(); at += kLine)
        prefetchNear(dy, (line + kPixelsAhead) * stride + at);
      copyPanels(dy + line * stride, filters.size(), strip + line * kStripStride);
    }
    for (int64_t at = 0; at < filters.size(); at += kPanel) {
      encodeColumnsAsRows(layout_, chunk, strip + at, kStripStride, row(group, chunk, filters.begin + at));
    }
  }

  void encodePatches(int64_t group, int64_t chunk, Range columns, float* strip) const {
    const Range lines = layout_.chunk(chunk);
    const Sweep sweep = forwardSweep(gradient_.geometry);
    Corner corners[kChunk];
    GridCursor step(gradient_.output.height, gradient_.output.width, pixels_.begin + lines.begin);
    for (int64_t line = 0; line < lines.size(); ++line, step.advance()) {
      corners[line] = cornerOf(sweep, gradient_.input, step.image, step);
    }
    const PatchReader reader(sweep, gradient_.x, gradient_.input, group, columns);
    for (int64_t line = 0; line < lines.size(); ++line) {
      if (line + kPixelsAhead < lines.size()) reader.prefetch(corners[line + kPixelsAhead]);
      // Columns beyond the last keep whatever the strip held: their sums are never stored.
      reader.copy(corners[line], strip + line * kStripStride);
    }
    encodePanels(layout_, chunk, columns, strip, right(group));
  }

  Device& device_;
  const FilterGradient& gradient_;
  const Range pixels_;
  const ProductLayout layout_;
  /// One group's filters, and the floats in a chunk of their rows.
  const int64_t filters_, chunkSize_;
  /// The memory is [group] of the right operand and then the left.
  const int64_t groupSize_;
  float* const memory_;
};

}  // namespace

void directFilterGradient(Device& device, const Format& format, const FilterGradient& gradient) {
  const Geometry& geometry = gradient.geometry;
  const int64_t pixels = gradient.batch * gradient.output.pixels();
  const int64_t pixelValues =
      geometry.groups * (roundUp(geometry.groupFilters(), kPanel) + roundUp(geometry.filterSize(), kPanel));
  const int64_t slabPixels = maximum(kMinSlabChunks, kSlabValues / pixelValues / kChunk) * kChunk;
  for (int64_t index = 0; index * slabPixels < pixels; ++index) {
    const Slab slab(device, format, gradient, piece(index, slabPixels, pixels));
    slab.encode();
    slab.addToResult();
  }
}

}  // namespace det::convolution
