#include "face/user_classifier.hpp"

namespace fercore {
namespace {

constexpr int kMaxLayers = 16, kMaxUnits = 1 << 16;

Mlp load_mlp(const Fields& fields, int inputs, std::size_t outputs) {
  std::vector<DenseLayer> layers(fields.integer("layers", 1, kMaxLayers));
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const Fields layer = fields.group(std::to_string(index));
    const std::size_t units = layer.tensor("bias", TensorType::float32, 1).shape[0];
    layer.check(units <= kMaxUnits, "bias", "is past the limit of 65,536 units");
    layers[index] = {layer.floats("weights", inputs * units), layer.floats("bias", units)};
    inputs = int(units);
  }
  fields.check(layers.back().bias.size() == outputs, "layers",
               "do not end in an output for each label");
  return {layers, activation_named(fields.text("activation")), loss_named(fields.text("loss"))};
}

}  // namespace

UserClassifier::UserClassifier(const Fields& fields, std::size_t labels)
    : side_(fields.integer("crop.side", kMaxGridSide, kMaxCropSide)),
      covers_(fields.has("covers") ? fields.integers("covers", 2, 0, 1) : std::vector{0, 0}),
      count_(load_features(fields.group("features"))),
      fill_(fields.floats("scaling.fill", count_)),
      mean_(fields.floats("scaling.mean", count_)),
      scale_(fields.floats("scaling.scale", count_, 1e-30f)),
      mlp_(load_mlp(fields.group("mlp"), count_, labels)) {}

bool UserClassifier::can_read(const Face& face) const {
  const bool eyes_covered = face.eyes_visibility < kLeastVisibility,
             mouth_covered = face.mouth_visibility < kLeastVisibility;
  return !(eyes_covered && mouth_covered) && (!eyes_covered || covers_[kEyes]) &&
         (!mouth_covered || covers_[kMouth]);
}

int UserClassifier::load_features(const Fields& settings) {
  const std::string_view method = settings.text("method");
  const auto whole_number = [&](std::string_view name) {
    return settings.integer(name, 0, kMaxImageSide);
  };
  if (method == "embedding") return network_.emplace(settings.group("model")).embedding_size();
  if (method == "units") {
    reads_units_ = true;
    const auto units = int(network_.emplace(settings.group("model")).schema().unit_names().size());
    settings.check(units > 0, "model", "gives no action units");
    return units;
  }
  if (method == "merged") {
    merged_ = {face_part_named(settings.text("part")), lighting_named(settings.text("lighting")),
               whole_number("level"), whole_number("width"), whole_number("height")};
    return feature_count(*merged_);
  }
  if (method == "rsb") {
    const std::vector<std::int32_t> grid = settings.integers("grid", 2, 1, kMaxGridSide);
    rsb_ = {{grid[0], grid[1]},
            cell_pairs_named(settings.text("pairs")),
            whole_number("standardise") != 0,
            whole_number("channels"),
            settings.number("margin", 0, 0.45f)};
    settings.check(std::max(grid[0], grid[1]) <= side_ - 2 * int(rsb_->margin * float(side_)),
                   "grid", "has more cells than the crop has pixels");
    return feature_count(*rsb_);
  }
  settings.check(method == "polynomials", "method", "is not one that this fercore knows");
  contours_ = {curve_features_named(settings.text("output")),
               segmentation_named(settings.text("segmentation")),
               curve_fit_named(settings.text("fit_by")), whole_number("step")};
  return feature_count(*contours_);
}

void UserClassifier::network_features(const ImageView& crop, Scratch& scratch, float* features,
                                      Face& face) const {
  scratch.crop_pyramid.build(crop, 1, 1);
  const Window whole = Window::whole(crop);
  const Network::Outputs outputs = network_->look(scratch.crop_pyramid, whole, scratch);
  if (std::isnan(face.eyes_visibility)) network_->judge_covers(outputs, face);
  if (!reads_units_) return network_->embed(outputs, features);
  Face described = network_->schema().blank();
  network_->describe(outputs, whole, Prior::detected, scratch, described);
  std::copy(described.action_units.begin(), described.action_units.end(), features);
}

void UserClassifier::score(const Pyramid& image, const Window& window, Scratch& scratch,
                           Face& face) const {
  // The very crop that Analyzer::align gave for training.
  u8* pixels = scratch.aligned.take(3 * side_ * side_);
  scratch.colour.crop(image.source(), window, side_, pixels);
  const ImageView crop{pixels, side_, side_, 3 * side_, PixelFormat::bgr8};

  float* features = scratch.features.take(count_ + mlp_.scratch_size());
  if (network_) network_features(crop, scratch, features, face);
  if (merged_) merged_image(crop, *merged_, scratch.methods, features);
  if (rsb_) rsb(crop, *rsb_, scratch.methods, features);
  if (contours_) contour_polynomials(crop, *contours_, scratch.methods, features);
  for (int i = 0; i < count_; ++i)
    features[i] = ((std::isnan(features[i]) ? fill_[i] : features[i]) - mean_[i]) / scale_[i];

  face.scores.count = mlp_.outputs();
  mlp_.predict_one(features, features + count_, face.scores.values.data());
  if (!std::all_of(face.scores.begin(), face.scores.end(), [](float score) { return score >= 0; }))
    throw ModelError("the model's weights overflow");
}

}  // namespace fercore
