#include "harness.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "model/checksum.hpp"

namespace fercore::simd {
extern const Kernels wide;
}

namespace fercore::testing {
namespace {

std::vector<std::pair<const char*, void (*)()>>& tests() {
  static std::vector<std::pair<const char*, void (*)()>> all;
  return all;
}

std::mt19937 generator;
std::string photo_path;

// Every number of the results, bit for bit.
std::string bytes_of(const std::vector<Face>& faces) {
  std::string bytes;
  for (const Face& face : faces)
    bytes.append(reinterpret_cast<const char*>(&face), offsetof(Face, vote) + sizeof face.vote);
  return bytes;
}

}  // namespace

bool add_test(const char* name, void (*body)()) { return tests().emplace_back(name, body).first; }

int random_between(int least, int most) {
  return least + int(generator() % unsigned(most - least + 1));
}

std::vector<u8> random_bytes(std::size_t count, int most) {
  std::vector<u8> bytes(count);
  for (u8& byte : bytes) byte = u8(random_between(0, most));
  return bytes;
}

void on_every_instruction_set(const std::function<void()>& work) {
  const simd::Kernels& usual = simd::kernels();
  simd::use(simd::wide);
  work();
  for (std::string_view name : instruction_sets()) use_instruction_set(name), work();
  simd::use(usual);
}

const Photo& portrait() {
  static const Photo half = [] {
    const Photo full = Photo::read_ppm(photo_path);
    Photo small{full.width / 4 * 2, full.height / 4 * 2};
    resize_nearest(full.view(), small.width, small.height, small.bgr.data());
    return small;
  }();
  return half;
}

bool identical(const std::vector<Face>& a, const std::vector<Face>& b) {
  return bytes_of(a) == bytes_of(b);
}

Guarded::Guarded(const std::vector<u8>& bytes, bool at_end) {
  const std::size_t page = sysconf(_SC_PAGESIZE), inner = (bytes.size() / page + 1) * page;
  size_ = inner + 2 * page;
  pages_ = static_cast<u8*>(mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  CHECK(pages_ != MAP_FAILED && mprotect(pages_ + page, inner, PROT_READ | PROT_WRITE) == 0);
  data_ = pages_ + page + (at_end ? inner - bytes.size() : 0);
  std::copy(bytes.begin(), bytes.end(), data_);
}

Guarded::~Guarded() { munmap(pages_, size_); }

}  // namespace fercore::testing

// fercore_tests PHOTO.ppm [PART_OF_A_NAME]
int main(int count, char** arguments) {
  using namespace fercore;
  using namespace fercore::testing;
  if (count < 2) return std::puts("usage: fercore_tests PHOTO.ppm [PART_OF_A_NAME]"), 2;
  photo_path = arguments[1];
  int passed = 0, failed = 0;
  for (const auto& [name, body] : tests()) {
    if (count > 2 && !std::strstr(name, arguments[2])) continue;
    generator.seed(1);
    try {
      body();
      ++passed;
    } catch (const std::exception& error) {
      std::printf("FAILED %s on %s: %s\n", name, instruction_set(), error.what());
      ++failed;
    }
  }
  // CI compares this between compilers and CPUs.
  std::printf("fingerprint %08x\n", checksum(bytes_of(Analyzer().analyze(portrait().view()))));
  std::printf("%s: %d passed, %d failed\n", instruction_set(), passed, failed);
  return failed > 0 || passed == 0;
}
