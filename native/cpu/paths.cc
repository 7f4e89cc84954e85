#include "cpu/paths.h"

#include "cpu/processor.h"

extern "C" const det::Backend det_path_avx512, det_path_avx2, det_path_neon, det_path_neon16,
    det_path_portable, det_path_wide;

namespace det {

std::vector<const Backend*> usableCpuPaths() {
  [[maybe_unused]] static const Processor processor = describeProcessor();
  std::vector<const Backend*> paths;
#ifdef DET_HAS_avx512
  if (processor.avx512) paths.push_back(&det_path_avx512);
#endif
#ifdef DET_HAS_avx2
  if (processor.avx2) paths.push_back(&det_path_avx2);
#endif
#ifdef DET_HAS_neon
  if (processor.dotProducts) paths.push_back(&det_path_neon);
#endif
#ifdef DET_HAS_neon16
  if (processor.dotProducts) paths.push_back(&det_path_neon16);
#endif
#ifdef DET_HAS_portable
  paths.push_back(&det_path_portable);
#endif
#ifdef DET_HAS_wide
  paths.push_back(&det_path_wide);
#endif
  return paths;
}

const Backend& cpuPath(std::string_view name) {
  std::string names;
  for (const Backend* path : usableCpuPaths()) {
    if (name.empty() || name == path->name) return *path;
    names += std::string(names.empty() ? "" : ", ") + path->name;
  }
  fail("DET_CPU_PATH is '" + std::string(name) + "', but this processor runs only: " + names);
}

}  // namespace det
