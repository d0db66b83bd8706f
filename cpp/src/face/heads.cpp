#include "face/heads.hpp"

#include <charconv>

#include "face/outputs.hpp"
#include "probability.hpp"
#include "support.hpp"

namespace fercore {
namespace {

constexpr int kMaxHeads = 64, kMaxHeadSize = 1024;

}  // namespace

void Head::activate(const float* outputs, float* values) const {
  std::copy_n(outputs + first, size, values);
  if (activation == Activation::softmax) softmax(values, size);
  if (activation == Activation::logistic) std::transform(values, values + size, values, logistic);
  if (activation == Activation::unit) {
    double square = 0;
    for (int i = 0; i < size; ++i) square += double{values[i]} * values[i];
    const double length = std::sqrt(square);
    for (int i = 0; i < size && length > 0; ++i) values[i] = float(values[i] / length);
  }
}

Heads::Heads(const Fields& fields, int labels) {
  const std::vector<std::string> lines =
      fields.has("heads")
          ? fields.lines("heads", kMaxHeads)
          : std::vector<std::string>{"expression " + std::to_string(labels) + " softmax",
                                     "covered 2 logistic"};
  fields.check(!lines.empty(), "heads", "is empty");
  for (const std::string& line : lines) add(fields, line);
}

void Heads::add(const Fields& fields, const std::string& line) {
  Head head;
  head.name = line.substr(0, line.find(' '));
  head.first = heads_.empty() ? 0 : total_size();
  const char* end = line.data() + line.size();
  const char* after_size =
      std::from_chars(std::min(line.data() + head.name.size() + 1, end), end, head.size).ptr;
  const auto same_name = [&](const Head& other) { return other.name == head.name; };
  fields.check(!head.name.empty() && head.size >= 1 && head.size <= kMaxHeadSize &&
                   after_size != end && *after_size == ' ' &&
                   std::none_of(heads_.begin(), heads_.end(), same_name),
               "heads", "needs a new name, a size and an activation on each line");
  head.activation = choose<Head::Activation>("a head's activation", after_size + 1,
                                             {"softmax", "logistic", "linear", "unit"});

  const Output* field = find_output(head.name);
  if (field && field->source == Output::Source::head) {
    head.field = field;
    const bool is_list = field->type == Output::Type::values;
    fields.check(is_list ? head.size <= capacity(*field) : head.size == capacity(*field), "heads",
                 "gives '" + head.name + "' a size that a face has no room for");
    const Fields own = fields.group("heads").group(head.name);
    if (is_list || own.has("names")) {
      const Schema::Names& names = columns_[head.name] = own.lines("names", head.size);
      own.check(int(names.size()) == head.size, "names", "are too few");
    }
    if (own.has("regions")) head.regions = own.integers("regions", head.size, kEyes, kMouth);
  }
  heads_.push_back(std::move(head));
}

Head Heads::find(const Fields& fields, std::string_view name, int least_size, int most_size,
                 Head::Activation activation) const {
  for (const Head& head : heads_) {
    if (head.name != name) continue;
    fields.check(head.size >= least_size && head.size <= most_size && head.activation == activation,
                 "heads", "gives '" + head.name + "' the wrong size or activation");
    return head;
  }
  return {};
}

}  // namespace fercore
