#include "fercore/baseline.hpp"

#include <cmath>

#include "model/fields.hpp"
#include "model/files.hpp"
#include "probability.hpp"
#include "support.hpp"

namespace fercore {
namespace {

// At rest, neutral leads each other label by some logits. This share of each lead is taken away,
constexpr float kStrength = 0.5f;
// but every lead ends at least this long, so that even a stern face at rest is clearly neutral.
constexpr float kLeastLead = 2.5f;

constexpr float kLeastScore = 1e-7f;     // keeps logarithms finite
constexpr float kLeastUnitRange = 0.3f;  // a unit that rests near 1 would only magnify noise
constexpr int kMostFaces = 1 << 30;

float log_of(float score) { return float(std::log(double{std::max(score, kLeastScore)})); }

void take_into_mean(float value, int count, float& mean) { mean += (value - mean) / float(count); }

template <class T>
Tensor tensor_of(std::string_view name, const T* values, std::size_t count) {
  const TensorType type = std::is_same_v<T, char>    ? TensorType::text
                          : std::is_same_v<T, float> ? TensorType::float32
                                                     : TensorType::int32;
  return {name,
          type,
          {std::uint32_t(count)},
          {reinterpret_cast<const char*>(values), count * sizeof(T)}};
}

template <int Capacity>
Values<Capacity> values_of(const Fields& fields, std::string_view name, float least, float most) {
  const std::size_t count = fields.tensor(name, TensorType::float32, 1).shape[0];
  fields.check(count <= Capacity, name, "is too long");
  Values<Capacity> list;
  list.count = int(count);
  if (count > 0)
    std::copy_n(fields.floats(name, count, least, most).begin(), count, list.values.begin());
  return list;
}

}  // namespace

Baseline::Baseline(const Schema& schema)
    : fingerprint_(schema.fingerprint()), roles_(schema.roles()) {
  log_scores_.count = int(schema.labels().size());
  units_.count = int(schema.unit_names().size());
}

void Baseline::add(const Face& face) {
  require(face.raw_scores.count == log_scores_.count && face.action_units.count == units_.count,
          "the face was read by another model than the baseline's");
  const auto is_share = [](float value) { return value >= 0 && value <= 1; };
  if (!std::all_of(face.raw_scores.begin(), face.raw_scores.end(), is_share) ||
      faces_ == kMostFaces)
    return;
  ++faces_;
  for (int label = 0; label < log_scores_.count; ++label)
    take_into_mean(log_of(face.raw_scores[label]), faces_, log_scores_.values[label]);
  for (int unit = 0; unit < units_.count; ++unit)
    if (is_share(face.action_units[unit]))
      take_into_mean(face.action_units[unit], ++unit_faces_[unit], units_.values[unit]);
}

void Baseline::check(const Schema& schema) const {
  require(fingerprint_ == schema.fingerprint() && log_scores_.size() == schema.labels().size() &&
              units_.size() == schema.unit_names().size(),
          "the baseline was made with another model; make it again with this one");
  require(faces_ > 0, "the baseline holds no readable face");
}

void Baseline::apply(Face& face) const {
  require(faces_ > 0, "the baseline holds no readable face");
  require(face.scores.count == log_scores_.count && face.raw_scores.count == log_scores_.count &&
              face.action_units.count == units_.count,
          "the face was read by another model than the baseline's");
  for (Scores* scores : {&face.scores, &face.raw_scores}) {
    if (roles_.neutral < 0 || std::isnan((*scores)[0])) continue;
    for (int label = 0; label < scores->count; ++label) {
      const float lead = log_scores_[roles_.neutral] - log_scores_[label];
      const float wanted =
          label == roles_.neutral ? 0 : std::max((1 - kStrength) * lead, kLeastLead);
      scores->values[label] = log_of((*scores)[label]) + lead - wanted;
    }
    softmax(scores->values.data(), scores->count);
  }
  roles_.conclude(face);
  for (int unit = 0; unit < units_.count; ++unit) {
    float& value = face.action_units.values[unit];
    if (!std::isnan(value))
      value = std::clamp((value - units_[unit]) / std::max(1 - units_[unit], kLeastUnitRange), 0.f,
                         1.f);
  }
}

std::vector<char> Baseline::file() const {
  constexpr std::string_view kKind = "baseline";
  return pack_tensors({tensor_of("kind", kKind.data(), kKind.size()),
                       tensor_of("model", &fingerprint_, 1), tensor_of("faces", &faces_, 1),
                       tensor_of("log_scores", log_scores_.data(), log_scores_.size()),
                       tensor_of("action_units", units_.data(), units_.size()),
                       tensor_of("unit_faces", unit_faces_.data(), units_.size()),
                       tensor_of("neutral", &roles_.neutral, 1),
                       tensor_of("happiness", &roles_.happiness, 1),
                       tensor_of("negative", roles_.negative.data(), roles_.negative.size())});
}

Baseline Baseline::from_memory(const void* bytes, std::size_t size) {
  const std::vector<Tensor> tensors = unpack_tensors(file_at(bytes, size));
  const Fields fields(tensors);
  fields.check(fields.text("kind") == "baseline", "kind", "is not that of a baseline");
  Baseline loaded;
  loaded.fingerprint_ = std::uint32_t(fields.integer("model", INT32_MIN, INT32_MAX));
  loaded.faces_ = fields.integer("faces", 0, kMostFaces);
  loaded.log_scores_ = values_of<kMaxLabels>(fields, "log_scores", log_of(0) - 1, 1);
  fields.check(loaded.log_scores_.count >= 2, "log_scores", "are fewer than two");
  loaded.units_ = values_of<kMaxUnits>(fields, "action_units", 0, 1);
  if (const std::size_t units = loaded.units_.size())
    std::copy_n(fields.integers("unit_faces", units, 0, loaded.faces_).begin(), units,
                loaded.unit_faces_.begin());
  const int last = loaded.log_scores_.count - 1;
  LabelRoles& roles = loaded.roles_;
  roles.neutral = fields.integer("neutral", -1, last);
  roles.happiness = fields.integer("happiness", -1, last);
  std::copy_n(fields.integers("negative", roles.negative.size(), -1, last).begin(),
              roles.negative.size(), roles.negative.begin());
  return loaded;
}

Baseline Baseline::load(const std::string& path) { return load_file<Baseline>(path); }

void Baseline::save(const std::string& path) const {
  const std::vector<char> bytes = file();
  const std::string draft = path + ".draft";  // so that a failure leaves an older file whole
  std::ofstream out(draft, std::ios::binary);
  out.write(bytes.data(), std::streamsize(bytes.size()));
  out.close();
  std::error_code error = out ? std::error_code() : std::make_error_code(std::errc::io_error);
  if (!error) std::filesystem::rename(draft, path, error);
  if (!error) return;
  std::remove(draft.c_str());
  throw std::system_error(error, "cannot write " + path);
}

}  // namespace fercore
