#include "cpu/paths.h"

extern "C" const det::Backend det_path_avx512, det_path_avx2, det_path_portable, det_path_wide;

namespace det {

std::vector<const Backend*> usableCpuPaths() {
  std::vector<const Backend*> paths;
#ifdef DET_HAS_avx512
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512vnni")) {
    paths.push_back(&det_path_avx512);
  }
#endif
#ifdef DET_HAS_avx2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) paths.push_back(&det_path_avx2);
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
