// Model files on disk and in memory, for every kind of model.
#pragma once

#include <filesystem>
#include <fstream>
#include <system_error>

#include "fercore/tensors.hpp"

namespace fercore {

inline std::string_view file_at(const void* bytes, std::size_t size) {
  return bytes ? std::string_view(static_cast<const char*>(bytes), size) : "";
}

template <class Loaded>
Loaded load_file(const std::string& path) {
  const std::uintmax_t size = std::filesystem::file_size(path);
  if (size > kMaxModelBytes) throw ModelError(path + ": the model is past the limit of 256 MiB");
  std::vector<char> bytes(size);
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::streamsize(size)))
    throw std::system_error(std::make_error_code(std::errc::io_error), "cannot read " + path);
  try {
    return Loaded::from_memory(bytes.data(), bytes.size());
  } catch (const ModelError& error) {
    throw ModelError(path + ": " + error.what());
  }
}

}  // namespace fercore
