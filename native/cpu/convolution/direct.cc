// Convolution as a product of patches and filters, for any geometry.
//
// The packed filter is [sweep][group] right operands.
#include "cpu/convolution/filter_strip.h"
#include "cpu/convolution/joined.h"
#include "cpu/convolution/method.h"
#include "cpu/convolution/patches.h"
#include "cpu/convolution/shallow.h"

namespace det::convolution {
namespace {

/// A block's encoded patches stay in the second-level cache while the panels stream past them.
constexpr int64_t kBlockRows = 24 * kTileRows;
constexpr int64_t kBlockColumns = 1024;

/// Calls `body(sweep, layout, offset)` with each sweep's place in the packed filter, and returns their size.
template <class Body>
int64_t forEachProduct(const Format& format, const Geometry& geometry, Direction direction,
                       const Body& body) {
  int64_t offset = 0;
  forEachSweep(geometry, direction, [&](const Sweep& sweep) {
    const ProductLayout layout{format, sweep.depth(), sweep.targetChannels};
    body(sweep, layout, offset);
    offset += geometry.groups * layout.size();
  });
  return offset;
}

int64_t packedFloats(const Format& format, const Geometry& geometry, Direction direction) {
  return forEachProduct(format, geometry, direction, [](const Sweep&, const ProductLayout&, int64_t) {});
}

void pack(Device& device, const Format& format, const Packing& packing, float* packed) {
  const auto packSweep = [&](const Sweep& sweep, const ProductLayout& layout, int64_t offset) {
    const int64_t strips = divideUp(layout.columns, kStrip), chunks = layout.chunks();
    // Successive tasks continue along the filter's rows, which are columns only in the forward direction.
    const bool alongDepth = packing.direction == Direction::forward;
    device.parallelFor(packing.geometry.groups * chunks * strips, [&](int64_t task, int thread) {
      const int64_t group = task / (chunks * strips), chunk = (alongDepth ? task : task / strips) % chunks;
      const Range columns = piece((alongDepth ? task / chunks : task) % strips, kStrip, layout.columns);
      float* strip = device.scratch<float>(thread, kStripSize);
      readFilterStrip(packing, sweep, group, layout.chunk(chunk), columns, strip, kStripStride);
      encodePanels(layout, chunk, columns, strip, packed + offset + group * layout.size());
    });
  };
  forEachProduct(format, packing.geometry, packing.direction, packSweep);
}

/// `read(row, spare)` gives a patch's values, which it may put in `spare`.
template <class Read>
void encodePatches(const ProductLayout& layout, int64_t chunk, int64_t count, float* rows, const Read& read) {
  const int64_t rowStride = layout.rowStride();
  alignas(64) float spare[kLanes][kChunk + kLanes];
  for (int64_t first = 0; first < count; first += kLanes) {
    const float* patches[kLanes];
    const int64_t end = minimum(count, first + kLanes);
    for (int64_t row = first; row < end; ++row) {
      patches[row - first] = read(row, layout.format.paired ? spare[row - first] : rows + row * rowStride);
    }
    layout.format.encodeRows({patches, size_t(end - first)}, layout.chunk(chunk).size(),
                             rows + first * rowStride, rowStride);
  }
}

void convolveSweep(Device& device, const Pass& pass, const Images& images, const Sweep& sweep,
                   const ProductLayout& layout, const float* packed) {
  if (convolveShallow(device, pass, images, sweep, layout, packed)) return;
  const Map &source = pass.sourceMap(), &target = pass.targetMap();
  const int64_t height = sweep.y.steps(target.height), width = sweep.x.steps(target.width);
  const int64_t rowsSize = kBlockRows * layout.rowStride();
  const int64_t sumsSize = BlockProduct::sumsSize(kBlockRows, minimum(kBlockColumns, layout.columns));

  const auto convolveBlock = [&](int64_t group, Range steps, Range columns, int thread) {
    Corner corners[kBlockRows];
    int64_t pixels[kBlockRows];
    GridCursor step(height, width, steps.begin);
    for (int64_t row = 0; row < steps.size(); ++row, step.advance()) {
      corners[row] = cornerOf(sweep, source, images[step.image], step);
      pixels[row] = target.offset(images[step.image], sweep.y.target(step.y), sweep.x.target(step.x));
    }
    float* sums = device.scratch<float>(thread, sumsSize + rowsSize);
    float* rows = sums + sumsSize;
    for (int64_t chunk = 0; chunk < layout.chunks(); ++chunk) {
      if (pass.joined) {
        encodePatches(layout, chunk, steps.size(), rows, [&](int64_t row, float* spare) {
          pass.joined->copy(pixels[row] / target.channels, layout.chunk(chunk), spare);
          return spare;
        });
      } else {
        const PatchReader reader(sweep, pass.source, source, group, layout.chunk(chunk));
        encodePatches(layout, chunk, steps.size(), rows,
                      [&](int64_t row, float* spare) { return reader.read(corners[row], spare); });
      }
      BlockProduct{layout, chunk, rows, steps.size(), packed + group * layout.size(), columns, sums}
          .accumulateInto(pass.epilogue, pixels, group * layout.columns);
    }
  };
  forEachBlock(device, pass.geometry.groups, Cut(images.count * height * width, kTileRows, kBlockRows),
               Cut(layout.columns, kPanel, kBlockColumns), convolveBlock);
}

void convolve(Device& device, const Format& format, const Pass& pass, const Images& images,
              const float* packed) {
  forEachProduct(format, pass.geometry, pass.direction,
                 [&](const Sweep& sweep, const ProductLayout& layout, int64_t offset) {
                   convolveSweep(device, pass, images, sweep, layout, packed + offset);
                 });
}

}  // namespace

constinit const Method kDirect{[](const Geometry&) { return true; }, packedFloats, pack, convolve,
                               directFilterGradient};

}  // namespace det::convolution
