// Turns RGB bytes into a network's input: warped, recoloured, blended, normalised and padded in one pass.
#include "kernels/image_warp.h"
#include "kernels/kernels.h"
#include "kernels/ragged.h"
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

/// The bytes of one canvas's pieces.
struct Sources {
  RaggedInput bytes[kMaxPieces];
};

/// A whole source, resized.
DET_INLINE Piece pieceOf(const Placement& p) {
  const float width = float(p.sourceWidth), height = float(p.sourceHeight);
  const float across = width / float(maximum(p.width, 1)), down = height / float(maximum(p.height, 1));
  return {width,
          height,
          {{p.mirrored ? -across : across, 0, p.mirrored ? width : 0}, {0, down, 0}},
          0,
          0,
          float(p.width),
          float(p.height),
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

/// Adds what a region shows of a piece to `canvas` [H, `width`, 3].
DET_INLINE void paint(const Piece& piece, const uint8_t* bytes, bool antialias, bool recolours,
                      Normalisation normal, const Region& owned, float* canvas, int64_t width) {
  const auto bound = [](float edge, int low, int high) {
    return int(minimum(maximum(float(low), edge), float(high)));
  };
  const Region region{bound(piece.left, owned.left, owned.right), bound(piece.top, owned.top, owned.bottom),
                      bound(piece.right, owned.left, owned.right),
                      bound(piece.bottom, owned.top, owned.bottom)};
  if (region.left >= region.right || region.top >= region.bottom) return;
  for (int c = 0; c < 3; ++c) normal.scale[c] *= piece.weight, normal.shift[c] *= piece.weight;
  // How far one pixel of the canvas reaches along an axis of the source.
  const auto radius = [=](const float* map) {
    return antialias ? maximum(sqrtf(map[0] * map[0] + map[1] * map[1]), 1.f) : 1.f;
  };
  const Painting painting{piece,
                          bytes,
                          {int(piece.sourceWidth), int(piece.sourceHeight)},
                          {radius(piece.toSource[0]), radius(piece.toSource[1])},
                          recolours,
                          normal};
#if DET_LANES > 1
  if (isSeparable(painting)) return paintResized(painting, region, canvas, width);
#endif
  paintWarped(painting, region, canvas, width);
}

}  // namespace

/// placements i32 [N, 5], then N or N × P arrays of packed RGB bytes, then optionally variations [N, P, 25] →
/// [N, H, W, 3]. Each image lies at the top left of its canvas, or with variations is the sum of its pieces.
/// The rest is zero, as is what lies outside a source. Attributes: mean and deviation (three each, on 0–255),
/// antialias.
void prepareImages(const Call& call) {
  const auto y = call.output<float>(0, {kAny, kAny, kAny, 3});
  const int64_t batch = y.shape[0], height = y.shape[1], width = y.shape[2];
  const auto placements = call.input<int32_t>(0, {batch, sizeof(Placement) / 4});
  const size_t last = call.inputs.size() - 1;
  const bool varied = call.has(last) && call.inputs[last].dtype == DType::f32;
  const auto variations =
      varied ? call.input<float>(last, {batch, kAny, sizeof(Piece) / 4}) : Array<const float>{};
  const bool antialias = call.attributes.integer("antialias", 0, 1);
  const int64_t pieces = varied ? variations.shape[1] : 1;
  require(pieces <= kMaxPieces, "an image has at most 8 pieces");
  require(height <= kMaxSide && width <= kMaxSide, "the canvas is too large");
  Normalisation normal;
  for (int c = 0; c < 3; ++c) {
    normal.scale[c] = float(1 / call.attributes.list("deviation", 3)[c]);
    normal.shift[c] = float(-call.attributes.list("mean", 3)[c]) * normal.scale[c];
  }
  for (int64_t n = 0; n < batch; ++n) {
    Sources sources{};
    for (int64_t at = 0; at < pieces; ++at) sources.bytes[at] = RaggedInput(call, 1 + n * pieces + at);
    const auto body = [=] DET_BODY(int64_t band, int64_t begin, int64_t end) {
      const int top = int(band) * kBandRows;
      const Region owned{int(begin), top, int(end), minimum(top + kBandRows, int(height))};
      float* canvas = y.data + n * height * width * 3;
      for (int64_t row = owned.top; row < owned.bottom; ++row) {
        for (int64_t at = begin * 3; at < end * 3; ++at) canvas[row * width * 3 + at] = 0;
      }
      for (int64_t at = 0; at < pieces; ++at) {
        const Piece piece = varied ? reinterpret_cast<const Piece*>(variations.data)[n * pieces + at]
                                   : pieceOf(reinterpret_cast<const Placement*>(placements.data)[n]);
        if (!fits(piece, sources.bytes[at].size())) continue;
        paint(piece, sources.bytes[at].data(), antialias, varied, normal, owned, canvas, width);
      }
    };
    launchRows(call, divideUp(height, kBandRows), width, 16 * kBandRows, body);
  }
}

}  // namespace det::kernels
