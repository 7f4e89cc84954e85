// Deformable attention's sampling: weighted sums of bilinear samples from the levels of a pyramid.
#include "kernels/fill.h"
#include "kernels/kernels.h"
#include "kernels/raster.h"
#include "kernels/weighted.h"
#include "launch.h"

namespace det::kernels {
namespace {

constexpr int kMaxLevels = 8;
constexpr int64_t kMaxSide = 1 << 20;
/// On the CPU two vectors are a usual head, whose corners are then found only once.
constexpr int kWidest = kLanes > 1 ? 2 : 4;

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
  Raster rows{0, 0, 0};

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
    task.rows = Raster(task.batch, task.queries, task.heads);
    return task;
  }

  DET_INLINE int64_t pointsPerRow() const { return levelCount * pointsPerLevel; }

  /// Where the values of a row's head start.
  DET_INLINE int64_t originOf(int64_t row) const {
    const Cell cell = rows.cell(row);
    return (cell.grid * values.shape[1] * heads + cell.column) * depth;
  }

  /// Calls `visit(corner)` for the corners of a point that lie on its level. On a GPU the others come too,
  /// moved onto the level and with no share, so that no branch keeps the four loads apart.
  template <class Visit>
  DET_INLINE void forEachCorner(int64_t origin, const Level& level, int64_t point, const Visit& visit) const {
    const float x = points[2 * point] * level.width - 0.5f, y = points[2 * point + 1] * level.height - 0.5f;
    if (!(x > -1 && x < level.width && y > -1 && y < level.height)) return;
    const int left = int(floorf(x)), top = int(floorf(y));
    DET_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int right = corner % 2, below = corner / 2, column = left + right, line = top + below;
      const bool isInside = column >= 0 && column < level.width && line >= 0 && line < level.height;
      if (kLanes > 1 && !isInside) continue;
      const float across = !isInside ? 0 : right ? x - left : 1 - (x - left);
      const float down = !isInside ? 0 : below ? y - top : 1 - (y - top);
      const int64_t cell = kLanes > 1 ? int64_t(line) * level.width + column
                                      : int64_t(clamp(line, 0, level.height - 1)) * level.width +
                                            clamp(column, 0, level.width - 1);
      visit(Corner{origin + (level.start + cell) * heads * depth, across * down,
                   (right ? down : -down) * level.width, (below ? across : -across) * level.height});
    }
  }

  /// Calls `visit(offset, factor)` for each term of a row's sum.
  template <class Visit>
  DET_INLINE void forEachTerm(int64_t row, const Visit& visit) const {
    const int64_t origin = originOf(row);
    int64_t point = row * pointsPerRow();
    for (int level = 0; level < levelCount; ++level) {
      for (const int64_t end = point + pointsPerLevel; point < end; ++point) {
        const float weight = weights[point];
        forEachCorner(origin, levels[level], point,
                      [&](const Corner& corner) { visit(corner.offset, corner.share * weight); });
      }
    }
  }

  const float* readGradient(const Call& call) const {
    return call.input<float>(3, {batch, queries, heads, depth}).data;
  }
};

struct Summing {
  Sampling task;
  float* y;

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t row, int64_t begin, int64_t end) const {
    forEachChannelBlock(width, begin, end, [&](auto groups, int64_t c, int64_t count) {
      Floats sums[decltype(groups)::kCount] = {};
      task.forEachTerm(row, [&](int64_t offset, float factor) {
        addWeighted(sums, factor, stored(task.values.data + offset + c), count);
      });
      stored(y).write(row * task.depth + c, sums, count);
    });
  }
};

/// The adjoint of `Summing`. A target is one head of one image.
struct Spreading {
  Sampling task;
  gpu::Divisor heads;
  const float* dy;
  float* dx;

  template <class Width>
  DET_INLINE void operator()(Width width, int64_t target, int64_t query, int64_t begin, int64_t end) const {
    const auto [image, head] = heads.divide(int(target));
    const int64_t row = (image * task.queries + query) * task.heads + head;
    task.forEachTerm(row, [&](int64_t offset, float factor) {
      forEachChannelBlock(width, begin, end, [&](auto groups, int64_t c, int64_t count) {
        Floats gradients[decltype(groups)::kCount];
        stored(dy).read(row * task.depth + c, gradients, count);
        accumulateWeighted(dx + offset + c, factor, gradients, count);
      });
    });
  }
};

}  // namespace

/// values [N, cells, heads, depth], points [N, Q, heads, levels, P, 2], weights [N, Q, heads, levels, P] →
/// [N, Q, heads, depth]. A point is x and y as shares of its level's sides, and outside a level are zeros.
/// Attribute: levels, the height and width of each, in the order of their cells.
void deformableSum(const Call& call) {
  const Sampling task = Sampling::read(call);
  float* y = call.output<float>(0, {task.batch, task.queries, task.heads, task.depth}).data;
  launchWideRows<kWidest>(call, task.rows.size(), task.depth, 4 * task.pointsPerRow(), Summing{task, y});
}

/// The inputs of deformableSum, then dy → the values' gradient.
void deformableValueGradient(const Call& call) {
  const Sampling task = Sampling::read(call);
  const float* dy = task.readGradient(call);
  const auto dx = call.output<float>(0, {task.batch, task.values.shape[1], task.heads, task.depth});
  fillWithZeros(call, dx);
  launchWideScatter<4>(call, task.batch * task.heads, task.queries, task.depth,
                       Spreading{task, divisorOf(task.heads), dy, dx.data});
}

/// The inputs of deformableSum, then dy → [N, Q, heads, levels, P, 3]: the gradients of each point's x, y and
/// weight.
void deformablePointGradient(const Call& call) {
  const Sampling task = Sampling::read(call);
  const float* dy = task.readGradient(call);
  const auto found =
      call.output<float>(0, {task.batch, task.queries, task.heads, task.levelCount, task.pointsPerLevel, 3});
  const Raster points(task.rows.size(), task.levelCount, task.pointsPerLevel);
  // So many floats are one sector of a GPU's memory.
  constexpr int kTeam = 8;
  launchTeams<kTeam>(call, points.size(), 4 * task.depth, [=] DET_BODY(int64_t point, Team<kTeam> team) {
    const Cell cell = points.cell(point);
    const int64_t row = cell.grid, depth = task.depth;
    const Level& level = task.levels[cell.row];
    Floats ofX{}, ofY{}, ofWeight{};
    task.forEachCorner(task.originOf(row), level, point, [&](const Corner& corner) {
      Floats products{};
      for (int64_t c = team.member * kLanes; c < depth; c += team.kSize * kLanes)
        products +=
            load(task.values.data + corner.offset + c, depth - c) * load(dy + row * depth + c, depth - c);
      ofX += corner.slopeX * products, ofY += corner.slopeY * products, ofWeight += corner.share * products;
    });
    const float x = team.sum(total(ofX)), y = team.sum(total(ofY)), weight = team.sum(total(ofWeight));
    if (!team.leads) return;
    found.data[3 * point] = task.weights[point] * x;
    found.data[3 * point + 1] = task.weights[point] * y;
    found.data[3 * point + 2] = weight;
  });
}

}  // namespace det::kernels
