// Appends a line of JSON for each launch to the file that DET_EMULATED_COUNTS names.
#include <dlfcn.h>

#include <cstdlib>
#include <fstream>

#include "cuda/emulation/counting/counts.h"

void det::emulation::report(const Counts& counts) {
  const char* path = std::getenv("DET_EMULATED_COUNTS");
  if (!path) return;
  Dl_info plugin;
  dladdr(counts.kernel, &plugin);
  std::ofstream log(path, std::ios::app);
  // The kernel's address is the one in the plug-in's table of symbols.
  log << "{\"address\":" << uintptr_t(counts.kernel) - uintptr_t(plugin.dli_fbase);
#define DET_FIELD(name) << ",\"" #name "\":" << counts.name
  log DET_FIELD(blocks) DET_FIELD(threadsOfBlock) DET_FIELD(sectors) DET_FIELD(leastSectors)
          DET_FIELD(wavefronts) DET_FIELD(leastWavefronts) DET_FIELD(accesses) DET_FIELD(longestThread)
      << "}\n";
}
