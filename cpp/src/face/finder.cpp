#include "face/finder.hpp"

#include "face/framing.hpp"
#include "face/geometry.hpp"
#include "image/levels.hpp"

namespace fercore {
namespace {

constexpr int kProposerStride = 8;
constexpr int kProposerOutputs = 5, kRefinerOutputs = 15;
// In logits below the threshold.
constexpr float kWorthASecondLook = 3, kLeewayWhenKnown = 1;
// A known face that moves less, in its own sizes and in radians, needs no second look.
constexpr float kSmallShift = 0.1f, kSmallTurn = 0.2f;

// Outputs are bounded before use, so that no model can put a window out of float's range.
float bounded(float output, float bound) { return std::clamp(output, -bound, bound); }
float growth(float log) { return float(std::exp(double{bounded(log, 1)})); }

int level_length(int full_length, int level) {
  return level < 0 ? 2 * full_length : full_length >> level;
}

bool is_peak(const Network::Outputs& cells, int column, int row, int rows) {
  const float* centre = cells.at(column, row);
  for (int y = std::max(row - 1, 0); y <= std::min(row + 1, rows - 1); ++y)
    for (int x = std::max(column - 1, 0); x <= std::min(column + 1, cells.width - 1); ++x) {
      const float* other = cells.at(x, y);
      if (*other > *centre || (*other == *centre && other < centre)) return false;
    }
  return true;
}

bool hardly_moved(const Placement& before, const Placement& after) {
  const float shift = std::max(std::abs(after.centre.x - before.centre.x),
                               std::abs(after.centre.y - before.centre.y));
  return std::max(shift, std::abs(after.size - before.size)) < kSmallShift * before.size &&
         std::abs(after.roll - before.roll) < kSmallTurn;
}

Box box_around(Point centre, float width, float height) {
  return {centre.x - width / 2, centre.y - height / 2, centre.x + width / 2, centre.y + height / 2};
}

}  // namespace

Box Proposal::box() const { return box_around(place.centre, place.size, place.size); }

Box Detection::box() const {
  // The bounds of the turned ellipse.
  const Window turned = Window::square(place.centre, place.size, place.roll);
  return box_around(place.centre, length(turned.across.x * aspect, turned.down.x / aspect),
                    length(turned.across.y * aspect, turned.down.y / aspect));
}

void Detection::carry(const Window& from, const Window& to) {
  place = {carried(place.centre, from, to), place.size * side_of(to) / side_of(from),
           place.roll + tilt_of(to) - tilt_of(from)};
  for (Point& point : landmarks) point = carried(point, from, to);
}

FaceFinder::FaceFinder(const Fields& fields)
    : proposer_(fields.group("proposer"), 64),
      first_cell_(fields.number("proposer.first_cell", -64, 64)),
      unit_size_(fields.number("proposer.unit_size", 8, 64)),
      smallest_size_(fields.number("proposer.smallest_size", 8, 64)),
      proposal_logit_(fields.number("proposer.threshold", -20, 20)),
      firm_logit_(fields.number_or(-INFINITY, "proposer.firm_threshold", -20, 20)),
      side_(fields.integer("refiner.side", 24, kMaxCropSide)),
      margin_(fields.integer_or(0, "refiner.margin", 0, side_ / 3)),
      refiner_(fields.group("refiner"), side_),
      face_size_(fields.number("refiner.face_size", 8, kMaxCropSide)),
      unit_(fields.number("refiner.unit", 0, kMaxCropSide)),
      face_logit_(fields.number("refiner.threshold", -20, 20)),
      joint_logit_(fields.number_or(-INFINITY, "refiner.joint_threshold", -40, 40)) {
  fields.check(
      proposer_.stride() == kProposerStride && proposer_.output_channels() == kProposerOutputs,
      "proposer", "does not give five outputs at a stride of 8");
  fields.check(refiner_.output_length(side_) == 1 && refiner_.output_channels() == kRefinerOutputs,
               "refiner", "does not give fifteen outputs");
}

float FaceFinder::leeway(float threshold) const {
  return threshold > 0 ? face_logit_ - float(std::log(threshold / (1.0 - threshold))) : 0;
}

int FaceFinder::cell_rows(const Pyramid& image, int level) const {
  return proposer_.output_length(level_length(image.height(), level));
}

int FaceFinder::cell_columns(const Pyramid& image, int level) const {
  return proposer_.output_length(level_length(image.width(), level));
}

int FaceFinder::first_level(int min_face) const {
  int first = -1;
  while (std::ldexp(smallest_size_, first + 1) <= float(min_face)) ++first;
  return first;
}

Range FaceFinder::levels(const Pyramid& image, int min_face) const {
  const int first = first_level(min_face);
  const int shorter = std::min(image.width(), image.height());
  int end = first;
  while (float(level_length(shorter, end)) >= 0.8f * smallest_size_ && cell_rows(image, end) &&
         cell_columns(image, end))
    ++end;
  return {first, end};
}

void FaceFinder::propose(const Pyramid& image, Band band, Scratch& scratch,
                         std::vector<Proposal>& proposals, float leeway) const {
  const simd::Kernels& kernels = simd::kernels();
  // Beyond its columns the band sees nothing, as beyond the image.
  const int left = band.columns.first * kProposerStride,
            height = level_length(image.height(), band.level);
  const int width = std::min(level_length(image.width(), band.level),
                             band.columns.end * kProposerStride + kProposerStride - 1) -
                    left;
  if (proposer_.output_length(width) == 0) return;
  const Network::Outputs cells =
      proposer_.run(width, height, band.rows, scratch.network, [&](int y, u8* row) {
        if (band.level < 0)
          kernels.sample(image.level(0),
                         {float(left) / 2 - 0.25f, float(y) / 2 - 0.25f, 0.5f, 0, 0, 0}, width, 1,
                         row);
        kernels.tone_curve(band.level < 0 ? row : row_of(image.level(band.level), y) + left, width,
                           row);
      });
  const float zoom = std::ldexp(1.f, band.level);
  const auto position = [&](int cell, float offset) {
    return ((float(cell) + bounded(offset, 2)) * kProposerStride + first_cell_) * zoom;
  };
  for (int row = 0; row < band.rows.size(); ++row)
    for (int column = 0; column < cells.width; ++column) {
      const float* cell = cells.at(column, row);
      if (cell[0] < proposal_logit_ - std::max(leeway, 0.f) ||
          !is_peak(cells, column, row, band.rows.size()))
        continue;
      const Point centre{position(band.columns.first + column, cell[1]),
                         position(band.rows.first + row, cell[2])};
      proposals.push_back(
          {{centre, unit_size_ * growth(cell[3]) * zoom, bounded(cell[4], 1.5f)}, cell[0]});
    }
}

Detection FaceFinder::refine(const Pyramid& image, const Placement& guess, Scratch& scratch) const {
  const Window window =
      Window::square(guess.centre, guess.size * float(side_) / face_size_, guess.roll);
  const int area = side_ * side_;
  u8 *crop = scratch.crop.take(area), *input = scratch.input.take(area);
  image.crop(window, side_, crop);
  standardise(crop, side_, 0, side_, margin_, input);
  const float* outputs = refiner_.run(input, side_, scratch.network).values;

  const auto point = [&](const float* offsets) {
    return window.at(bounded(offsets[0] * unit_ / float(side_), 1),
                     bounded(offsets[1] * unit_ / float(side_), 1));
  };
  Detection face{{point(outputs + 1), guess.size * growth((outputs[3] + outputs[4]) / 8), 0},
                 outputs[0]};
  face.aspect = growth((outputs[3] - outputs[4]) / 8);
  for (std::size_t i = 0; i < face.landmarks.size(); ++i)
    face.landmarks[i] = point(outputs + 5 + 2 * i);
  face.place.roll = roll_of(face.landmarks);
  return face;
}

bool FaceFinder::agreed(float proposed, float refined, float presence) const {
  constexpr float kOthersWeight = 0.5f;  // the refiner has met the most lookalikes
  // The proposer is too coarse to vouch for a face, but its doubt counts.
  return refined + kOthersWeight * (presence + std::min(proposed, 0.f)) >= joint_logit_;
}

Detection FaceFinder::confirm(const Pyramid& image, const Placement& guess, bool known,
                              float leeway, Scratch& scratch) const {
  const float least = face_logit_ - leeway;
  Detection face = refine(image, guess, scratch);
  const bool settled = known && face.logit > least && hardly_moved(guess, face.place);
  if (!settled && face.logit > least - kWorthASecondLook) {
    const float first_logit = face.logit;
    face = refine(image, face.place, scratch);
    face.logit = (first_logit + 2 * face.logit) / 3;
  }
  face.dropped = face.logit < least - (known ? kLeewayWhenKnown : 0);
  return face;
}

}  // namespace fercore
