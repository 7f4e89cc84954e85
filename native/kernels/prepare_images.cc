// Turns RGB bytes into a network's input: warped, recoloured, blended, normalised and padded in one pass.
#include "kernels/image_warp.h"
#include "kernels/kernels.h"
#include "kernels/ragged.h"
#include "kernels/raster.h"
#include "launch.h"
#if DET_LANES > 1
#include "kernels/image_resize.h"
#endif

namespace det::kernels {
namespace {

/// One row of the `placements` input.
struct Placement {
  int32_t sourceWidth, sourceHeight, width, height, mirrored;
};

/// Two mosaics of four.
constexpr int kMaxPieces = 8;
constexpr int32_t kMaxSide = 1 << 22;
/// On the CPU, this many rows share the work of finding their columns' filters.
constexpr int kBandRows = kLanes > 1 ? 16 : 1;

/// The pieces of the canvases that one launch paints. They fill half of the 4 KiB of a kernel's parameters.
struct Sources {
  static constexpr int kCapacity = 128;
  RaggedInput of[kCapacity];
};

/// A whole source, resized, with its corner at (`left`, `top`).
DET_INLINE Piece pieceOf(const Placement& p, float left, float top) {
  const float width = float(p.sourceWidth), height = float(p.sourceHeight);
  const float across = width / float(maximum(p.width, 1)), down = height / float(maximum(p.height, 1));
  return {width,
          height,
          {{p.mirrored ? -across : across, 0, p.mirrored ? width + left * across : -left * across},
           {0, down, -top * down}},
          left,
          top,
          left + float(p.width),
          top + float(p.height),
          1,
          {}};
}

DET_INLINE bool fits(const Piece& piece, int64_t bytes) {
  const auto within = [](float value, float least) { return value >= least && value <= kMaxSide; };
  for (const auto& map : piece.toSource) {
    if (!within(map[0], -kMaxSide) || !within(map[1], -kMaxSide)) return false;
  }
  return within(piece.sourceWidth, 1) && within(piece.sourceHeight, 1) &&
         int64_t(piece.sourceWidth) * int64_t(piece.sourceHeight) * 3 <= minimum<int64_t>(bytes, INT32_MAX);
}

/// Adds what the canvas's own region shows of a piece.
DET_INLINE void paint(const Piece& piece, RaggedInput source, bool antialias, bool recolours,
                      Normalisation normal, Canvas& canvas) {
  const Region owned = canvas.owned;
  const auto bound = [](float edge, int low, int high) {
    return int(minimum(maximum(float(low), edge), float(high)));
  };
  const Region region{bound(piece.left, owned.left, owned.right), bound(piece.top, owned.top, owned.bottom),
                      bound(piece.right, owned.left, owned.right),
                      bound(piece.bottom, owned.top, owned.bottom)};
  if (region.left >= region.right || region.top >= region.bottom || !fits(piece, source.size())) return;
  for (int c = 0; c < 3; ++c) normal.scale[c] *= piece.weight, normal.shift[c] *= piece.weight;
  // How far one pixel of the canvas reaches along an axis of the source.
  const auto radius = [=](const float* map) {
    return antialias ? maximum(sqrtf(map[0] * map[0] + map[1] * map[1]), 1.f) : 1.f;
  };
  const Painting painting{piece,
                          source.data(),
                          {int(piece.sourceWidth), int(piece.sourceHeight)},
                          {radius(piece.toSource[0]), radius(piece.toSource[1])},
                          recolours,
                          normal};
#if DET_LANES > 1
  if (isSeparable(painting)) return paintResized(painting, region, canvas);
#endif
  paintWarped(painting, region, canvas);
}

}  // namespace

/// placements i32 [N, 5 or 7], then N or N × P arrays of packed RGB bytes, then optionally variations [N, P,
/// 25] → [N, H, W, 3]. Each image lies at the top left of its canvas, or at the x and y of the two extra
/// columns, or with variations is the sum of its pieces. The rest is zero, as is what lies outside a source.
/// Attributes: mean and deviation (three each, on 0–255), antialias, and optionally an offset for all values.
void prepareImages(const Call& call) {
  const auto y = call.output<float>(0, {kAny, kAny, kAny, 3});
  const int64_t batch = y.shape[0], height = y.shape[1], width = y.shape[2];
  const auto placements = call.input<int32_t>(0, {batch, kAny});
  const int64_t columns = placements.shape[1];
  require(columns == 5 || columns == 7, "a placement has 5 or 7 numbers");
  const size_t last = call.inputs.size() - 1;
  const bool varied = call.has(last) && call.inputs[last].dtype == DType::f32;
  const auto variations =
      varied ? call.input<float>(last, {batch, kAny, sizeof(Piece) / 4}) : Array<const float>{};
  const bool antialias = call.attributes.integer("antialias", 0, 1);
  float offset = 0;
  for (const auto& entry : call.attributes.entries()) {
    if (entry.first == "offset") offset = call.attributes.number("offset");
  }
  const int64_t pieces = varied ? variations.shape[1] : 1;
  require(pieces <= kMaxPieces, "an image has at most 8 pieces");
  require(height <= kMaxSide && width <= kMaxSide, "the canvas is too large");
  Normalisation normal;
  for (int c = 0; c < 3; ++c) {
    normal.scale[c] = float(1 / call.attributes.list("deviation", 3)[c]);
    normal.shift[c] = float(-call.attributes.list("mean", 3)[c]) * normal.scale[c];
  }
  const int64_t imagesAtOnce = Sources::kCapacity / maximum<int64_t>(pieces, 1);
  for (int64_t first = 0; first < batch; first += imagesAtOnce) {
    const int64_t images = minimum(imagesAtOnce, batch - first);
    Sources sources{};
    for (int64_t at = 0; at < images * pieces; ++at)
      sources.of[at] = RaggedInput(call, 1 + first * pieces + at);
    const Raster bands(1, images, divideUp(height, kBandRows));
    const auto body = [=] DET_BODY(int64_t index, int64_t begin, int64_t end) {
      const Cell band = bands.cell(index);
      const int64_t n = first + band.row;
      const int top = band.column * kBandRows;
      const Region owned{int(begin), top, int(end), top + minimum(int{kBandRows}, int(height) - top)};
      Canvas canvas(y.data + n * height * width * 3, width, owned, offset);
      const int32_t* row = placements.data + n * columns;
      const float shiftX = columns > 5 ? float(row[5]) : 0, shiftY = columns > 5 ? float(row[6]) : 0;
      for (int64_t at = 0; at < pieces; ++at) {
        const Piece piece = varied ? reinterpret_cast<const Piece*>(variations.data)[n * pieces + at]
                                   : pieceOf(*reinterpret_cast<const Placement*>(row), shiftX, shiftY);
        paint(piece, sources.of[band.row * pieces + at], antialias, varied, normal, canvas);
      }
      canvas.finish(height);
    };
    launchRows(call, bands.size(), width, 16 * kBandRows, body);
  }
}

}  // namespace det::kernels
