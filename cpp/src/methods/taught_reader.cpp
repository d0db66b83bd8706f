#include "methods/taught_reader.hpp"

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

TaughtReader::TaughtReader(const Fields& fields) try
    : Reader(fields),
      side_(fields.integer("crop.side", kMaxGridSide, kMaxCropSide)),
      count_(load_features(fields.group("features"))),
      fill_(fields.floats("scaling.fill", count_)),
      mean_(fields.floats("scaling.mean", count_)),
      scale_(fields.floats("scaling.scale", count_, 1e-30f)),
      mlp_(load_mlp(fields.group("mlp"), count_, labels().size())) {
} catch (const std::invalid_argument& error) {
  throw ModelError(error.what());
}

int TaughtReader::load_features(const Fields& settings) {
  const std::string_view method = settings.text("method");
  const auto whole_number = [&](std::string_view name) {
    return settings.integer(name, 0, kMaxImageSide);
  };
  if (method == "embedding") return embedder_.emplace(settings.group("model")).embedding_size();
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

void TaughtReader::score(const Pyramid& image, const Window& window, Scratch& scratch,
                         Face& face) const {
  // The very crop that Analyzer::align gave for training.
  u8* pixels = scratch.aligned.take(3 * side_ * side_);
  scratch.colour.crop(image.source(), window, side_, pixels);
  const ImageView crop{pixels, side_, side_, 3 * side_, PixelFormat::bgr8};

  float* features = scratch.features.take(count_ + mlp_.scratch_size());
  face.eyes_visibility = face.mouth_visibility = NAN;
  if (embedder_) {
    scratch.crop_pyramid.build(crop);
    embedder_->embed(scratch.crop_pyramid, Window::whole(crop), scratch, features, face);
  }
  if (merged_) merged_image(crop, *merged_, scratch.methods, features);
  if (rsb_) rsb(crop, *rsb_, scratch.methods, features);
  if (contours_) contour_polynomials(crop, *contours_, features);
  for (int i = 0; i < count_; ++i)
    features[i] = ((std::isnan(features[i]) ? fill_[i] : features[i]) - mean_[i]) / scale_[i];

  face.scores.count = mlp_.outputs();
  mlp_.predict_one(features, features + count_, face.scores.values.data());
  if (!std::all_of(face.scores.begin(), face.scores.end(), [](float score) { return score >= 0; }))
    throw ModelError("the model's weights overflow");
}

}  // namespace fercore
