// The named parts of a face network's one output vector.
#pragma once

#include <string>
#include <vector>

#include "fercore/schema.hpp"
#include "model/fields.hpp"

namespace fercore {

enum FaceRegion { kEyes, kMouth, kWhole };

struct Head {
  enum class Activation { softmax, logistic, linear, unit };

  std::string name;
  int first = 0, size = 0;
  Activation activation = Activation::linear;
  const Output* field = nullptr;      // the field of Face that it fills, if any
  std::vector<std::int32_t> regions;  // the FaceRegion that shows each number; empty if none does

  explicit operator bool() const { return size > 0; }

  // Writes its `size` numbers.
  void activate(const float* outputs, float* values) const;

  float value(const float* outputs) const {  // of a head with one number
    float only;
    activate(outputs, &only);
    return only;
  }
};

class Heads {
 public:
  // A file without a table has the heads "expression" and "covered".
  Heads(const Fields& fields, int labels);

  const std::vector<Head>& all() const { return heads_; }
  int total_size() const { return heads_.back().first + heads_.back().size; }
  const Schema::Columns& columns() const { return columns_; }

  // The head of that name, which is empty if there is none. Refuses one of another form.
  Head find(const Fields& fields, std::string_view name, int least_size, int most_size,
            Head::Activation activation) const;

 private:
  void add(const Fields& fields, const std::string& line);

  std::vector<Head> heads_;
  Schema::Columns columns_;
};

}  // namespace fercore
