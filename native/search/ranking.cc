#include "search/ranking.h"

#include <bit>
#include <cmath>
#include <random>

namespace det::search {
namespace {

/// Boxes by the power of two of their width and of their height. A near copy's sides are within the
/// threshold's ratio of the box's own, so it lies on one of at most four shelves.
class Shelves {
 public:
  void add(const Box& box) {
    shelves_[octave(box.x2 - box.x1) * kOctaves + octave(box.y2 - box.y1)].push_back(box);
  }

  template <class Test>
  bool anyOfLikeSize(const Box& box, const Test& test) const {
    const auto least = [](int side) { return octave(side * kNearCopyPercent / 100); };
    const auto most = [](int side) { return octave(side * 100 / kNearCopyPercent); };
    const int width = box.x2 - box.x1, height = box.y2 - box.y1;
    for (int wide = least(width); wide <= most(width); ++wide) {
      for (int high = least(height); high <= most(height); ++high) {
        if (std::ranges::any_of(shelves_[wide * kOctaves + high], test)) return true;
      }
    }
    return false;
  }

 private:
  static constexpr int kOctaves = 32;
  static int octave(int side) { return std::bit_width(unsigned(side)); }

  std::vector<std::vector<Box>> shelves_{kOctaves * kOctaves};
};

bool isNearCopy(const Box& first, const Box& second) {
  const int width = std::max(std::min(first.x2, second.x2) - std::max(first.x1, second.x1), 0);
  const int height = std::max(std::min(first.y2, second.y2) - std::max(first.y1, second.y1), 0);
  return 100 * width * height > kNearCopyPercent * (first.area() + second.area() - width * height);
}

std::vector<Box> shuffleByPlace(std::span<const std::vector<Box>> hierarchies) {
  // The standard fixes this generator's sequence.
  std::minstd_rand random;
  std::vector<std::pair<double, Box>> keyed;
  for (const std::vector<Box>& boxes : hierarchies) {
    for (size_t place = 1; place <= boxes.size(); ++place) {
      const Box& box = boxes[boxes.size() - place];
      const double width = box.x2 - box.x1, height = box.y2 - box.y1;
      keyed.emplace_back(place * std::max(width / height, height / width) * std::sqrt(double(random())), box);
    }
  }
  std::ranges::stable_sort(keyed, {}, &std::pair<double, Box>::first);
  std::vector<Box> boxes;
  for (const auto& [key, box] : keyed) boxes.push_back(box);
  return boxes;
}

}  // namespace

std::vector<Box> rank(std::span<const std::vector<Box>> hierarchies, size_t count) {
  std::vector<Box> ranked, copies;
  Shelves shelves;
  const auto admit = [&](const Box& box, const auto& isRedundant) {
    if (ranked.size() == count || shelves.anyOfLikeSize(box, isRedundant)) return false;
    ranked.push_back(box);
    shelves.add(box);
    return true;
  };
  for (const Box& box : shuffleByPlace(hierarchies)) {
    if (!admit(box, [&](const Box& other) { return isNearCopy(box, other); })) copies.push_back(box);
  }
  for (const Box& box : copies) admit(box, [&](const Box& other) { return box == other; });
  return ranked;
}

}  // namespace det::search
