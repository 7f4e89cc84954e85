// Assigns anchors or proposals to true boxes by overlap.
#include "kernels/kernels.h"
#include "kernels/math.h"
#include "kernels/overlap.h"
#include "kernels/raster.h"
#include "launch.h"

namespace det::kernels {
namespace {

// The same two values mark rows of the labels and of the result.
constexpr int32_t kNothing = -1;
constexpr int32_t kIgnored = -2;

/// A background box is ignored when more than this share of it lies inside a crowd.
constexpr float kInsideCrowd = 0.5f;

/// The value of `keepBest` with which each true box claims one box.
constexpr int64_t kClaimed = 2;

/// The first box whose IoU with a true box is the highest. The index is −1 if none meets it.
struct Best {
  float iou = 0;
  int32_t index = -1;
};

constexpr int kSearchers = 32;
using Searchers = Team<kSearchers>;

/// The best of what a team's members found.
DET_INLINE Best firstBest(Searchers team, Best own) {
  const float highest = team.reduce(own.iou, [](float a, float b) { return maximum(a, b); });
  const int32_t index = own.iou == highest ? own.index : INT32_MAX;
  return {highest, team.reduce(index, [](int32_t a, int32_t b) { return minimum(a, b); })};
}

/// Searches a member's share of the boxes from `begin` up to `end`, among `count`.
DET_INLINE Best search(Searchers team, const BoxLanes& target, const float* planes, int64_t count,
                       int64_t begin, int64_t end) {
  Floats best{};
  Ints first = splat(-1);
  for (int64_t at = begin + team.member * kLanes; at < end; at += team.kSize * kLanes) {
    const BoxLanes box = BoxLanes::fromPlanes(planes + at, count, end - at);
    const Floats iou = target.iou(box, target.intersection(box));
    first = iou > best ? laneIndices() + int32_t(at) : first;
    best = iou > best ? iou : best;
  }
  const float highest = largest(best);
  return {highest, lowestWhere(best == highest, first)};
}

/// Each true box's best. True boxes are too few to fill a GPU, so each one's search is split into pieces.
const Best* findBests(const Call& call, Array<const float> truth, Array<const int32_t> labels,
                      Array<const float> boxes) {
  constexpr int64_t kPiece = kLanes > 1 ? 256 * kLanes : 16 * kSearchers;
  const int64_t count = boxes.shape[2], batchStride = boxes.shape[0] == 1 ? 0 : 4 * count;
  const int64_t pieces = divideUp(count, kPiece);
  const Raster searches(labels.shape[0], labels.shape[1], pieces);
  Best* bests = workspace<Best>(call, labels.size * (1 + pieces));
  Best* ofPieces = bests + labels.size;
  launchTeams<kSearchers>(call, searches.size(), kPiece, [=] DET_BODY(int64_t at, Searchers team) {
    const auto [image, inImage, piece] = searches.cell(at);
    const int64_t object = image * labels.shape[1] + inImage, begin = piece * kPiece;
    const int64_t end = labels.data[object] < 0 ? begin : minimum(begin + kPiece, count);
    const BoxLanes target = BoxLanes::of(truth.data + object * 4);
    const Best best =
        firstBest(team, search(team, target, boxes.data + image * batchStride, count, begin, end));
    if (team.leads) ofPieces[at] = best;
  });
  launchTeams<kSearchers>(call, labels.size, pieces, [=] DET_BODY(int64_t object, Searchers team) {
    Best best;
    for (int64_t at = object * pieces + team.member; at < (object + 1) * pieces; at += team.kSize) {
      if (ofPieces[at].iou > best.iou) best = ofPieces[at];
    }
    best = firstBest(team, best);
    if (team.leads) bests[object] = best;
  });
  return bests;
}

}  // namespace

/// truth [N, G, 4], labels i32 [N, G] (−1 padding, −2 a crowd), boxes [N or 1, 4, B] → i32 [N, B]: the index
/// of the true box that overlaps most when the IoU reaches `positive`, −1 when it is under `negative`, and −2
/// (ignore) between them. With `keepBest` 1, the boxes that overlap a true box best are positive in any case.
/// With 2, the first of them goes to that true box, whatever it overlaps more; of two claims the later wins.
void match(const Call& call) {
  const auto truth = call.input<float>(0, {kAny, kAny, 4});
  const int64_t batch = truth.shape[0], objects = truth.shape[1];
  const auto labels = call.input<int32_t>(1, {batch, objects});
  const auto boxes = call.input<float>(2, {kAny, 4, kAny});
  require(boxes.shape[0] == 1 || boxes.shape[0] == batch, "the batch sizes differ");
  const int64_t count = boxes.shape[2], batchStride = boxes.shape[0] == 1 ? 0 : 4 * count;
  const auto matches = call.output<int32_t>(0, {batch, count});
  const float positive = call.attributes.number("positive"), negative = call.attributes.number("negative");
  const int64_t rule = call.attributes.integer("keepBest", 0, kClaimed);
  const bool keepBest = rule == 1, claims = rule == kClaimed;

  const Best* bests = rule > 0 ? findBests(call, truth, labels, boxes) : nullptr;

  launchRows(call, batch, count, objects, [=] DET_BODY(int64_t n, int64_t begin, int64_t end) {
    for (int64_t at = begin; at < end; at += kLanes) {
      const BoxLanes box = BoxLanes::fromPlanes(boxes.data + n * batchStride + at, count, end - at);
      Floats best{};
      Ints index = splat(kNothing), isBest{}, inCrowd{};
      for (int64_t object = n * objects; object < (n + 1) * objects; ++object) {
        if (labels.data[object] == kNothing) continue;
        const BoxLanes target = BoxLanes::of(truth.data + object * 4);
        const Floats shared = target.intersection(box);
        if (!any(shared > 0.f)) continue;
        if (labels.data[object] < 0) {
          inCrowd |= shared > kInsideCrowd * box.area();
          continue;
        }
        Floats iou = target.iou(box, shared);
        if (keepBest) isBest |= (iou == bests[object].iou) & (iou > 0.f);
        const Ints own = splat(int32_t(object - n * objects));
        if (claims) {
          // A claim beats every overlap and every earlier claim.
          const auto isClaimed = laneIndices() + int32_t(at) == bests[object].index;
          index = isClaimed ? own : index;
          iou = isClaimed ? splat(kInfinity) : iou;
        }
        index = iou > best ? own : index;
        best = maximum(best, iou);
      }
      const Ints unmatched = ((best < negative) & (inCrowd == 0)) ? splat(kNothing) : splat(kIgnored);
      const Ints matched = ((best >= positive) | (isBest != 0)) ? index : unmatched;
      store(matches.data + n * count + at, matched, end - at);
    }
  });
}

}  // namespace det::kernels
