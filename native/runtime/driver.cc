#include "runtime/driver.h"

#include <dlfcn.h>

#include <cstdlib>

namespace det {
namespace {

/// The driver's codes for a machine that has cards, but whose driver is only half installed: its services are
/// not ready, or its library does not suit its kernel module or the card.
constexpr int kFirstInstallationError = 802, kLastInstallationError = 804;

}  // namespace

bool driverSeesCard() {
  // Never unloaded: the driver has threads and exit handlers of its own.
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return false;
  const auto initialise = reinterpret_cast<int (*)(unsigned)>(dlsym(library, "cuInit"));
  const auto countCards = reinterpret_cast<int (*)(int*)>(dlsym(library, "cuDeviceGetCount"));
  if (!initialise || !countCards) return false;
  const int status = initialise(0);
  // Such a driver fails before it reads the variable.
  if (status >= kFirstInstallationError && status <= kLastInstallationError)
    return !std::getenv("CUDA_VISIBLE_DEVICES");
  int cards = 0;
  return status == 0 && countCards(&cards) == 0 && cards > 0;
}

}  // namespace det
