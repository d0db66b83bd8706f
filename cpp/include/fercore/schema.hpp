// What a model's numbers are called.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "fercore/face.hpp"

namespace fercore {

// Which labels have a meaning of their own, found by name. -1 stands for one that a model lacks.
struct FERCORE_API LabelRoles {
  int neutral = -1, happiness = -1;
  std::array<int, 4> negative{-1, -1, -1, -1};  // sadness, anger, disgust and fear

  LabelRoles() = default;
  explicit LabelRoles(const std::vector<std::string>& labels);

  // Sets the face's expression and valence from its scores.
  void conclude(Face& face) const;
};

// Immutable, and safe to share between threads.
class FERCORE_API Schema {
 public:
  using Names = std::vector<std::string>;
  using Columns = std::map<std::string, Names, std::less<>>;

  // `columns` names the numbers of fields of Face, such as "action_units". Throws
  // std::invalid_argument for names that are empty, repeated, or more than the field holds.
  Schema(Names labels, Columns columns = {}, std::uint32_t fingerprint = 0);

  const Names& labels() const { return labels_; }
  const Names& unit_names() const { return names("action_units"); }
  const Names& blendshape_names() const { return names("blendshapes"); }
  const Names& names(std::string_view field) const;  // empty if the model has none
  const Columns& columns() const { return columns_; }

  const LabelRoles& roles() const { return roles_; }
  std::uint32_t fingerprint() const { return fingerprint_; }  // the model file's checksum

  // How many numbers the field has.
  int size(const Output& output) const;

  // A face of which nothing is known.
  const Face& blank() const { return blank_; }

 private:
  Names labels_;
  Columns columns_;
  LabelRoles roles_;
  std::uint32_t fingerprint_;
  Face blank_;
};

}  // namespace fercore
