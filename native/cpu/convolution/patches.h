// Reads the rows of a convolution's patch matrix, which is never stored whole.
#pragma once

#include "cpu/convolution/copy.h"
#include "cpu/convolution/partition.h"
#include "cpu/convolution/sweep.h"

namespace det::convolution {

/// Where a patch's first tap lies, which may be in the padding.
struct Corner {
  int64_t y, x, offset;
};

inline Corner cornerOf(const Sweep& sweep, const Map& map, int64_t image, const GridCursor& step) {
  const int64_t y = sweep.y.source(step.y), x = sweep.x.source(step.x);
  // Unsigned, because the offset of a corner far outside the map may wrap. It is then never used.
  return {y, x, int64_t(((uint64_t(image) * map.height + y) * map.width + x) * map.channels)};
}

/// A patch is [tap y][tap x][channel of one group]. This reads the same range, of at most kChunk values, from
/// any number of them.
class PatchReader {
 public:
  PatchReader(const Sweep& sweep, const float* source, const Map& map, int64_t group, Range range)
      : sweep_(sweep), source_(source), map_(map) {
    for (int64_t at = range.begin; at < range.end;) {
      const int64_t tap = at / sweep.sourceChannels, channel = at % sweep.sourceChannels;
      const int64_t y = tap / sweep.x.taps * sweep.y.spacing, x = tap % sweep.x.taps * sweep.x.spacing;
      const Run run{y, x,
                    (uint64_t(y) * map.width + x) * map.channels + group * sweep.sourceChannels + channel,
                    minimum(sweep.sourceChannels - channel, range.end - at)};
      taps_[tapCount_++] = run;
      if (spanCount_ > 0 && spans_[spanCount_ - 1].end() == run.offset) {
        spans_[spanCount_ - 1].length += run.length;
      } else {
        spans_[spanCount_++] = run;
      }
      at += run.length;
    }
  }

  /// Copies the values to `to`, and may write zeros up to a vector beyond them.
  void copy(const Corner& corner, float* to) const {
    const bool whole = isInside(corner);
    for (const Run& run : whole ? std::span(spans_, spanCount_) : std::span(taps_, tapCount_)) {
      const bool inside = whole || map_.contains(corner.y + run.y, corner.x + run.x);
      copyVectors(inside ? start(corner, run) : kZeros, run.length, to);
      to += run.length;
    }
  }

  /// The values: in place if they are contiguous in the source, and otherwise copied to `spare`.
  const float* read(const Corner& corner, float* spare) const {
    if (spanCount_ == 1 && isInside(corner)) return start(corner, spans_[0]);
    copy(corner, spare);
    return spare;
  }

  void prefetch(const Corner& corner) const {
    for (const Run& run : std::span(spans_, spanCount_)) {
      for (int64_t at = 0; at < run.length; at += kLine)
        prefetchNear(source_, corner.offset + run.offset + at);
    }
  }

 private:
  /// Consecutive values of the source, placed relative to a corner.
  struct Run {
    int64_t y, x;
    uint64_t offset;
    int64_t length;

    uint64_t end() const { return offset + length; }
  };

  bool isInside(const Corner& corner) const {
    return sweep_.y.fits(corner.y, map_.height) && sweep_.x.fits(corner.x, map_.width);
  }

  const float* start(const Corner& corner, const Run& run) const {
    return source_ + (corner.offset + run.offset);
  }

  const Sweep sweep_;
  const float* source_;
  const Map map_;
  /// A run for each tap, and the same runs with neighbours joined, for patches that touch no padding.
  Run taps_[kChunk], spans_[kChunk];
  size_t tapCount_ = 0, spanCount_ = 0;
};

}  // namespace det::convolution
