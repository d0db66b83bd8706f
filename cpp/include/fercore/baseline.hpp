// One person's face at rest, against which their scores and action units can be read.
#pragma once

#include <string>
#include <vector>

#include "fercore/schema.hpp"

namespace fercore {

// A plain value: only saving and loading allocate. It holds mean scores and action units, and no
// picture. It suits the model that it was made with, and is best at the same sensitivity.
class FERCORE_API Baseline {
 public:
  explicit Baseline(const Schema& schema);  // of no face yet

  // Throw ModelError for a bad file, and std::system_error for one that cannot be read or written.
  static Baseline load(const std::string& path);
  static Baseline from_memory(const void* bytes, std::size_t size);
  void save(const std::string& path) const;
  std::vector<char> file() const;

  // Takes in a face at rest that was read without a baseline. An unreadable one is passed over.
  void add(const Face& face);
  int faces() const { return faces_; }

  // Throws std::invalid_argument if it holds no face, or was made with another model.
  void check(const Schema& schema) const;

  // Reads `face` again: the resting face is neutral with its action units at 0, and a small step
  // away from it counts for more. A model without a "neutral" label keeps its scores.
  void apply(Face& face) const;

 private:
  Baseline() = default;

  std::uint32_t fingerprint_ = 0;
  LabelRoles roles_;
  int faces_ = 0;
  Scores log_scores_;
  Values<kMaxUnits> units_;
  std::array<int, kMaxUnits> unit_faces_{};  // in how many faces each unit was measured
};

}  // namespace fercore
