#include "fercore/schema.hpp"

#include <cmath>

#include "face/outputs.hpp"
#include "support.hpp"

namespace fercore {
namespace {

char lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

int index_of(const Schema::Names& labels, std::initializer_list<std::string_view> spellings) {
  for (std::string_view spelling : spellings)
    for (std::size_t index = 0; index < labels.size(); ++index)
      if (std::equal(spelling.begin(), spelling.end(), labels[index].begin(), labels[index].end(),
                     [](char wanted, char given) { return wanted == lower_case(given); }))
        return int(index);
  return -1;
}

void check_names(const Schema::Names& names) {
  for (auto name = names.begin(); name != names.end(); ++name)
    require(!name->empty() && name->find('\0') == name->npos &&
                std::find(names.begin(), name, *name) == name,
            "labels and column names must not be empty or repeated");
}

}  // namespace

LabelRoles::LabelRoles(const std::vector<std::string>& labels)
    : neutral(index_of(labels, {"neutral"})),
      happiness(index_of(labels, {"happiness", "happy"})),
      negative{index_of(labels, {"sadness", "sad"}), index_of(labels, {"anger", "angry"}),
               index_of(labels, {"disgust", "disgusted"}), index_of(labels, {"fear", "fearful"})} {}

void LabelRoles::conclude(Face& face) const {
  face.expression = face.scores.count == 0 || std::isnan(face.scores[0]) ? -1 : face.scores.best();
  float strongest = kUnknown;
  for (int label : negative)
    if (label >= 0) strongest = std::fmax(strongest, face.scores[label]);
  const bool known = face.expression >= 0 && happiness >= 0 && !std::isnan(strongest);
  face.valence = known ? face.scores[happiness] - strongest : kUnknown;
}

Schema::Schema(Names labels, Columns columns, std::uint32_t fingerprint)
    : labels_(std::move(labels)),
      columns_(std::move(columns)),
      roles_(labels_),
      fingerprint_(fingerprint) {
  require(labels_.size() >= 2 && labels_.size() <= kMaxLabels, "there must be 2 to 64 labels");
  check_names(labels_);
  for (const auto& [field, field_names] : columns_) {
    const Output* output = find_output(field);
    require(output && output->source == Output::Source::head &&
                int(field_names.size()) <= capacity(*output),
            "column names must be those of a field that has room for them");
    check_names(field_names);
  }
  for (const Output& output : kOutputs)
    if (output.source == Output::Source::head ||
        (output.source == Output::Source::core && output.type == Output::Type::values))
      set_unknown(blank_, output, size(output));
}

const Schema::Names& Schema::names(std::string_view field) const {
  static const Names none;
  const auto found = columns_.find(field);
  return found == columns_.end() ? none : found->second;
}

int Schema::size(const Output& output) const {
  if (output.type != Output::Type::values) return capacity(output);
  return int((output.source == Output::Source::head ? names(output.name) : labels_).size());
}

}  // namespace fercore
