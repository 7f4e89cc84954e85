// Deformable attention's sampling: weighted sums of bilinear samples from the levels of a pyramid.
#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "launch.h"

namespace det::kernels {
namespace {

constexpr int kMaxLevels = 8;
constexpr int64_t kMaxSide = 1 << 20;

struct Level {
  int height, width;
  /// Its first cell among all the levels'.
  int64_t start;
};

/// One of the four cells around a point.
struct Corner {
  /// Where the head's channels start among the values.
  int64_t offset;
  /// Its share of the sample, and that share's slopes along the point's x and y.
  float share, slopeX, slopeY;
};

/// A row is one head of one query of one image.
struct Sampling {
  Array<const float> values;
  const float *points, *weights;
  int64_t batch, queries, heads, depth, pointsPerLevel;
  int levelCount;
  Level levels[kMaxLevels];

  static Sampling read(const Call& call) {
    Sampling task{};
    task.values = call.input<float>(0, {kAny, kAny, kAny, kAny});
    task.batch = task.values.shape[0], task.heads = task.values.shape[2], task.depth = task.values.shape[3];
    const auto sides = call.attributes.list("levels");
    require(sides.size() % 2 == 0 && sides.size() <= 2 * kMaxLevels, "there may be at most 8 levels");
    int64_t cells = 0;
    for (size_t at = 0; at < sides.size(); at += 2) {
      const Level level{int(checkedInteger(sides[at], 1, kMaxSide, "a level's height")),
                        int(checkedInteger(sides[at + 1], 1, kMaxSide, "a level's width")), cells};
      task.levels[task.levelCount++] = level;
      cells += int64_t(level.height) * level.width;
    }
    require(cells == task.values.shape[1], "the levels do not add up to the values' cells");
    const auto weights = call.input<float>(2, {task.batch, kAny, task.heads, task.levelCount, kAny});
    task.weights = weights.data, task.queries = weights.shape[1], task.pointsPerLevel = weights.shape[4];
    task.points =
        call.input<float>(1, {task.batch, task.queries, task.heads, task.levelCount, task.pointsPerLevel, 2})
            .data;
    return task;
  }

  int64_t rows() const { return batch * queries * heads; }
  DET_INLINE int64_t pointsPerRow() const { return levelCount * pointsPerLevel; }

  /// Where the values of a row's head start.
  DET_INLINE int64_t originOf(int64_t row) const {
    return (row / (queries * heads) * values.shape[1] * heads + row % heads) * depth;
  }

  /// Calls `visit(corner)` for the corners of a point that lie on its level.
  template <class Visit>
  DET_INLINE void forEachCorner(int64_t origin, const Level& level, int64_t point, const Visit& visit) const {
    const float x = points[2 * point] * level.width - 0.5f, y = points[2 * point + 1] * level.height - 0.5f;
    if (!(x > -1 && x < level.width && y > -1 && y < level.height)) return;
    const int left = int(floorf(x)), top = int(floorf(y));
    for (int corner = 0; corner < 4; ++corner) {
      const int right = corner % 2, below = corner / 2, column = left + right, line = top + below;
      if (column < 0 || column >= level.width || line < 0 || line >= level.height) continue;
      const float across = right ? x - left : 1 - (x - left), down = below ? y - top : 1 - (y - top);
      visit(Corner{origin + (level.start + int64_t(line) * level.width + column) * heads * depth,
                   across * down, (right ? down : -down) * level.width,
                   (below ? across : -across) * level.height});
    }
  }

  /// Calls `visit(offset, factor)` for each term of a row's sum.
  template <class Visit>
  DET_INLINE void forEachTerm(int64_t row, const Visit& visit) const {
    const int64_t origin = originOf(row);
    int64_t point = row * pointsPerRow();
    for (int level = 0; level < levelCount; ++level) {
      for (const int64_t end = point + pointsPerLevel; point < end; ++point) {
        forEachCorner(origin, levels[level], point,
                      [&](const Corner& corner) { visit(corner.offset, corner.share * weights[point]); });
      }
    }
  }

  const float* readGradient(const Call& call) const {
    return call.input<float>(3, {batch, queries, heads, depth}).data;
  }
};

}  // namespace

/// values [N, cells, heads, depth], points [N, Q, heads, levels, P, 2], weights [N, Q, heads, levels, P] →
/// [N, Q, heads, depth]. A point is x and y as shares of its level's sides, and outside a level are zeros.
/// Attribute: levels, the height and width of each, in the order of their cells.
void deformableSum(const Call& call) {
  const Sampling task = Sampling::read(call);
  float* y = call.output<float>(0, {task.batch, task.queries, task.heads, task.depth}).data;
  launchRows(call, task.rows(), task.depth, 4 * task.pointsPerRow(),
             [=] DET_BODY(int64_t row, int64_t begin, int64_t end) {
               // Two vectors at once are a usual head, whose corners are then found only once.
               for (int64_t c = begin; c < end; c += 2 * kLanes) {
                 const int64_t rest = end - c - kLanes;
                 Floats low{}, high{};
                 task.forEachTerm(row, [&](int64_t offset, float factor) {
                   low += factor * load(task.values.data + offset + c, end - c);
                   if (rest > 0) high += factor * load(task.values.data + offset + c + kLanes, rest);
                 });
                 store(y + row * task.depth + c, low, end - c);
                 if (rest > 0) store(y + row * task.depth + c + kLanes, high, rest);
               }
             });
}

/// The inputs of deformableSum, then dy → the values' gradient.
void deformableValueGradient(const Call& call) {
  const Sampling task = Sampling::read(call);
  const float* dy = task.readGradient(call);
  const auto dx = call.output<float>(0, {task.batch, task.values.shape[1], task.heads, task.depth});
  fillWithZeros(call, dx);
  launchScatter(
      call, task.batch * task.heads, task.queries, task.depth,
      [=] DET_BODY(int64_t head, int64_t query, int64_t begin, int64_t end) {
        const int64_t row = (head / task.heads * task.queries + query) * task.heads + head % task.heads;
        task.forEachTerm(row, [&](int64_t offset, float factor) {
          for (int64_t c = begin; c < end; c += kLanes)
            accumulate(dx.data + offset + c, factor * load(dy + row * task.depth + c, end - c), end - c);
        });
      });
}

/// The inputs of deformableSum, then dy → [N, Q, heads, levels, P, 3]: the gradients of each point's x, y and
/// weight.
void deformablePointGradient(const Call& call) {
  const Sampling task = Sampling::read(call);
  const float* dy = task.readGradient(call);
  const auto found =
      call.output<float>(0, {task.batch, task.queries, task.heads, task.levelCount, task.pointsPerLevel, 3});
  launch(call, found.size / 3, 4 * task.depth, [=] DET_BODY(int64_t point) {
    const int64_t row = point / task.pointsPerRow(), depth = task.depth;
    const Level& level = task.levels[point / task.pointsPerLevel % task.levelCount];
    Floats ofX{}, ofY{}, ofWeight{};
    task.forEachCorner(task.originOf(row), level, point, [&](const Corner& corner) {
      Floats products{};
      for (int64_t c = 0; c < depth; c += kLanes)
        products +=
            load(task.values.data + corner.offset + c, depth - c) * load(dy + row * depth + c, depth - c);
      ofX += corner.slopeX * products, ofY += corner.slopeY * products, ofWeight += corner.share * products;
    });
    found.data[3 * point] = task.weights[point] * total(ofX);
    found.data[3 * point + 1] = task.weights[point] * total(ofY);
    found.data[3 * point + 2] = total(ofWeight);
  });
}

}  // namespace det::kernels
