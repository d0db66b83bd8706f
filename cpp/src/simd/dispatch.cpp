#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "fercore/runtime.hpp"
#include "simd/kernels.hpp"

namespace fercore {
namespace simd {

extern const Kernels portable, avx2, avx512, neon, neon_dot;

namespace {

std::atomic<const Kernels*> active{nullptr};

// Fastest first.
std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> tables;
#if defined(FERCORE_BUILT_X86)
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (has_avx2 && __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
    tables.push_back(&avx512);
  if (has_avx2) tables.push_back(&avx2);
#elif defined(FERCORE_BUILT_ARM)
#if defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) tables.push_back(&neon_dot);
#elif defined(__ARM_FEATURE_DOTPROD)
  tables.push_back(&neon_dot);
#endif
  tables.push_back(&neon);
#endif
  tables.push_back(&portable);
  return tables;
}

const Kernels& named(std::string_view name) {
  std::string choices;
  for (const Kernels* table : supported()) {
    if (name.empty() || name == table->name) return *table;
    choices += (choices.empty() ? "" : ", ") + std::string(table->name);
  }
  throw std::invalid_argument("this CPU has no instruction set '" + std::string(name) +
                              "'; unset FERCORE_SIMD or choose from " + choices);
}

}  // namespace

void use(const Kernels& table) { active.store(&table, std::memory_order_relaxed); }

const Kernels& kernels() {
  if (!active.load(std::memory_order_relaxed)) {
    const char* forced = std::getenv("FERCORE_SIMD");
    use(named(forced ? forced : ""));
  }
  return *active.load(std::memory_order_relaxed);
}

}  // namespace simd

const char* version() { return FERCORE_VERSION; }

const char* instruction_set() { return simd::kernels().name; }

std::vector<std::string_view> instruction_sets() {
  std::vector<std::string_view> names;
  for (const simd::Kernels* table : simd::supported()) names.emplace_back(table->name);
  return names;
}

void use_instruction_set(std::string_view name) { simd::use(simd::named(name)); }

}  // namespace fercore
