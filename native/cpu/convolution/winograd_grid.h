// Where Winograd's tiles lie, and which of them need any work.
#pragma once

#include <vector>

#include "cpu/convolution/partition.h"
#include "cpu/convolution/sweep.h"

namespace det::convolution::winograd {

/// Some evenly spaced pixels of one image, which may reach outside the map.
struct Square {
  int64_t image, top, left, side, spacingY, spacingX;

  /// Calls `body(index, offset)` for each pixel in row-major order. The offset is −1 outside the map.
  template <class Body>
  DET_INLINE void forEachPixel(const Map& map, const Body& body) const {
    for (int64_t row = 0; row < side; ++row) {
      for (int64_t column = 0; column < side; ++column) {
        const int64_t y = top + row * spacingY, x = left + column * spacingX;
        body(row * side + column, map.contains(y, x) ? map.offset(image, y, x) : -1);
      }
    }
  }

  bool isZero(const float* images, const Map& map) const {
    bool zero = true;
    forEachPixel(map, [&](int64_t, int64_t offset) {
      for (int64_t at = 0; zero && offset >= 0 && at < map.channels; at += kLanes)
        zero = !any(load(images + offset + at, map.channels - at) != 0);
    });
    return zero;
  }
};

/// The tiles that cover a sweep's target, numbered by [image][y][x]. With a dilation of d, a tile takes every
/// dth pixel, and d tiles interleave.
class TileGrid {
 public:
  TileGrid(const Sweep& sweep, const Map& target, const Images& images, int64_t side)
      : sweep_(sweep),
        images_(images),
        side_(side),
        height_(tilesAlong(target.height, side, sweep.y.spacing)),
        width_(tilesAlong(target.width, side, sweep.x.spacing)) {}

  static int64_t tilesAlong(int64_t length, int64_t side, int64_t spacing) {
    return length / (side * spacing) * spacing + minimum(spacing, length % (side * spacing));
  }

  int64_t size() const { return images_.count * height_ * width_; }

  Square target(int64_t tile) const {
    const auto start = [&](int64_t index, int64_t spacing) {
      return index / spacing * spacing * side_ + index % spacing;
    };
    return {images_[tile / width_ / height_],
            start(tile / width_ % height_, sweep_.y.spacing),
            start(tile % width_, sweep_.x.spacing),
            side_,
            sweep_.y.spacing,
            sweep_.x.spacing};
  }

  Square source(int64_t tile) const {
    Square square = target(tile);
    square.top = sweep_.y.source(square.top);
    square.left = sweep_.x.source(square.left);
    square.side = (side_ - 1) * sweep_.x.stride + sweep_.x.taps;
    return square;
  }

  /// The tiles, in order, for which `isWanted(tile)`. The threads share the calls.
  template <class Test>
  std::vector<int64_t> select(Device& device, const Test& isWanted) const {
    constexpr int64_t kTaskTiles = 32;
    std::vector<int64_t> tiles(size());
    device.parallelFor(divideUp(size(), kTaskTiles), [&](int64_t task, int) {
      const Range some = piece(task, kTaskTiles, size());
      for (int64_t tile = some.begin; tile < some.end; ++tile) tiles[tile] = isWanted(tile) ? tile : -1;
    });
    std::erase(tiles, -1);
    return tiles;
  }

 private:
  Sweep sweep_;
  Images images_;
  int64_t side_, height_, width_;
};

}  // namespace det::convolution::winograd
