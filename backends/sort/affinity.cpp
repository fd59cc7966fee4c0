#include "sort/affinity.hpp"

#ifdef __linux__
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include <array>

namespace tidesort {
namespace {

// Adds the cores of OpenMP's places, if `library` has an OpenMP runtime.
void add_places(void* library, cpu_set_t& cores) {
  const auto places = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto size_of = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
  if (places == nullptr || size_of == nullptr || list == nullptr) return;
  std::array<int, CPU_SETSIZE> ids{};
  for (int place = 0; place < places(); ++place) {
    const int size = size_of(place);
    if (size > CPU_SETSIZE) continue;
    list(place, ids.data());
    for (const int id : std::span(ids).first(size)) CPU_SET(id, &cores);
  }
}

}  // namespace

void widen_affinity(std::span<std::thread> workers) {
  cpu_set_t cores;
  if (workers.empty() || sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  if (static_cast<std::size_t>(CPU_COUNT(&cores)) > workers.size()) return;
  add_places(RTLD_DEFAULT, cores);
  // Python loads its modules' libraries privately, so they must be asked for by name.
  for (const char* name : {"libgomp.so.1", "libomp.so", "libomp.so.5", "libiomp5.so"}) {
    void* library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    add_places(library, cores);
    dlclose(library);
  }
  for (std::thread& worker : workers) {
    pthread_setaffinity_np(worker.native_handle(), sizeof cores, &cores);
  }
}

}  // namespace tidesort
#else
void tidesort::widen_affinity(std::span<std::thread> /*workers*/) {}
#endif
