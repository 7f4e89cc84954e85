// Reads a planar convolution's input and residual.
//
// The input is never stored as a whole. It is some parts side by side, each a range of another map's
// channels. So a concatenation, a split and a nearest-neighbour enlargement cost no pass of their own.
#pragma once

#include <optional>
#include <vector>

#include "cpu/planar/colours.h"
#include "cpu/planar/upcoming.h"

namespace det::planar {

/// Some channels of a map that is either encoded, or floats [N, H, W, C].
class Part {
 public:
  /// From the input `index`. `range` is the first channel, the channels, and the times that the map is
  /// doubled in size to be as large as `reader`.
  Part(const Call& call, size_t index, int64_t batch, const Map& reader, std::span<const double> range);

  int64_t channels() const { return channels_; }
  /// Whether the reader's vectors of pixels lie in memory as words.
  bool isInPlace() const { return isEncoded_ && doublings_ == 0; }
  Encoded inPlace(int64_t image) const;
  std::optional<Colours> colours(int64_t image) const;

  /// Adds the memory of some of the reader's pixels.
  void foresee(int64_t image, Range pixels, Upcoming& upcoming) const;

  /// For each of the reader's pixels, its number in this map.
  DET_INLINE Ints pixelsAt(Ints y, Ints x) const {
    return (y >> doublings_) * int32_t(map_.width) + (x >> doublings_);
  }

  /// Writes the words of any `pixels`, and gives their norms, which are 0 where a pixel is negative. `spare`
  /// has room for their floats.
  Floats gather(int64_t image, Ints pixels, float* words, float* spare) const;

  /// Adds one of the reader's vectors of pixels to `values`, which is [channel][kLanes] like `spare`.
  void addTo(int64_t image, int64_t vector, float* values, float* spare) const;

 private:
  Floats gatherWords(int64_t image, Ints pixels, float* words) const;
  void gatherFloats(int64_t image, Ints pixels, float* values) const;

  bool isEncoded_;
  int doublings_;
  Map map_;
  int64_t first_, channels_;
  const float* data_;
};

/// The pixels of the input that lie `stride` apart from (`y`, `x`) on. They form a map of `width` columns.
struct Phase {
  int32_t stride, y, x, width;
};

/// The row and the column of each pixel of a vector, in a map of `width` columns.
struct Places {
  Ints y, x;

  DET_INLINE Places(int64_t vector, int32_t width) {
    const int32_t first = int32_t(vector * kLanes);
    x = laneIndices() + first % width;
    const Ints rows = convert<Ints>((convert<Floats>(x) + 0.5f) * (1.f / float(width)));
    y = rows + first / width;
    x -= rows * width;
  }
};

class Source {
 public:
  Source(const Map& input, std::vector<Part> parts);

  const std::vector<Part>& parts() const { return parts_; }

  /// The floats of `spare` that `read` needs.
  int64_t spareFloats() const { return (roundUp(input_.channels, kLanes) + int64_t(parts_.size())) * kLanes; }

  /// Some vectors of a phase: where they lie if that can be, and otherwise in `memory`.
  Encoded read(int64_t image, const Phase& phase, Range vectors, float* memory, float* spare) const;

  /// Like `read` for all four phases of a stride of 2, which lie `phaseStride` apart. Gives false, and does
  /// nothing, unless the input is one encoded map whose rows are whole pairs of vectors.
  bool split(int64_t image, Range vectors, float* memory, int64_t phaseStride) const;

 private:
  Map input_;
  std::vector<Part> parts_;
};

}  // namespace det::planar
