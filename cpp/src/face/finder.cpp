#include "face/finder.hpp"

#include <utility>

namespace fercore {
namespace {

constexpr int kProposerStride = 8;
constexpr int kProposerOutputs = 5;
constexpr int kDoubledRows = 4;           // at a time, since the sampler is slow on fewer
constexpr float kProposersWeight = 0.5f;  // beside the screener's
// In logits below the threshold.
constexpr float kWorthASecondLook = 3, kLeewayWhenKnown = 1;
// A known face that moves less, in its own sizes and in radians, needs no second look.
constexpr float kSmallShift = 0.1f, kSmallTurn = 0.2f;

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

}  // namespace

FaceFinder::FaceFinder(const Fields& fields)
    : proposer_(fields.group("proposer"), 64),
      first_cell_(fields.number("proposer.first_cell", -64, 64)),
      unit_size_(fields.number("proposer.unit_size", 8, 64)),
      smallest_size_(fields.number("proposer.smallest_size", 8, 64)),
      proposal_logit_(fields.number("proposer.threshold", -20, 20)),
      firm_logit_(fields.number_or(-INFINITY, "proposer.firm_threshold", -20, 20)),
      firm_screened_logit_(fields.number_or(-INFINITY, "screener.firm_threshold", -20, 20)),
      refiner_(fields.group("refiner")),
      joint_logit_(fields.number_or(-INFINITY, "refiner.joint_threshold", -40, 40)) {
  fields.check(
      proposer_.stride() == kProposerStride && proposer_.output_channels() == kProposerOutputs,
      "proposer", "does not give five outputs at a stride of 8");
  if (fields.has("screener.layers")) screener_.emplace(fields.group("screener"));
}

float FaceFinder::leeway(float threshold) const {
  return threshold > 0 ? refiner_.least_logit() - float(std::log(threshold / (1.0 - threshold)))
                       : 0;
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
  u8* const doubled = scratch.doubled.take(band.level < 0 ? kDoubledRows * width : 0);
  Range held{};  // the rows in `doubled`
  const auto gray_row = [&](int y) -> const u8* {
    if (band.level >= 0) return row_of(image.level(band.level), y) + left;
    if (y >= held.end) {
      held = {y, y + kDoubledRows};
      const SampleGrid grid{float(left) / 2 - 0.25f, float(y) / 2 - 0.25f, 0.5f, 0, 0, 0.5f};
      kernels.sample(image.level(0), grid, width, kDoubledRows, doubled);
    }
    return doubled + (y - held.first) * width;
  };
  const Network::Outputs cells =
      proposer_.run(width, height, band.rows, scratch.network,
                    [&](int y, u8* row) { kernels.tone_curve(gray_row(y), width, row); });
  const float zoom = std::ldexp(1.f, band.level);
  const float least = proposal_logit_ - std::max(leeway, 0.f);
  const auto position = [&](int cell, float offset) {
    return ((float(cell) + bounded(offset, 2)) * kProposerStride + first_cell_) * zoom;
  };
  for (int row = 0; row < band.rows.size(); ++row)
    for (int column = 0; column < cells.width; ++column) {
      const float* cell = cells.at(column, row);
      if (cell[0] < least || !is_peak(cells, column, row, band.rows.size())) continue;
      const Point centre{position(band.columns.first + column, cell[1]),
                         position(band.rows.first + row, cell[2])};
      proposals.push_back({{centre, unit_size_ * growth(cell[3]) * zoom, bounded(cell[4], 1.5f)},
                           cell[0],
                           cell[0]});
    }
}

bool FaceFinder::is_firm(const Proposal& proposal, float leeway) const {
  return proposal.logit >=
         (proposal.screened ? firm_screened_logit_ : firm_logit_) - std::max(leeway, 0.f);
}

void FaceFinder::screen(const Pyramid& image, Proposal& proposal, float leeway,
                        Scratch& scratch) const {
  if (std::exchange(proposal.screened, true) || !screener_) return;
  const Detection seen = screener_->look(image, proposal.place, scratch);
  proposal.place = seen.place, proposal.logit = seen.logit + kProposersWeight * proposal.logit;
  proposal.dropped = proposal.logit < screener_->least_logit() - std::max(leeway, 0.f);
}

bool FaceFinder::agreed(float proposed, float refined, float presence) const {
  // The proposer is too coarse to vouch for a face, but its doubt counts.
  return std::min(proposed, 0.f) + refined + presence >= joint_logit_;
}

Detection FaceFinder::confirm(const Pyramid& image, const Placement& guess, bool known,
                              float leeway, Scratch& scratch) const {
  const float least = refiner_.least_logit() - leeway;
  Detection face = refiner_.look(image, guess, scratch);
  const bool settled = known && face.logit > least && hardly_moved(guess, face.place);
  if (!settled && face.logit > least - kWorthASecondLook) {
    const float first_logit = face.logit;
    face = refiner_.look(image, face.place, scratch);
    face.logit = (first_logit + 2 * face.logit) / 3;
  }
  face.dropped = face.logit < least - (known ? kLeewayWhenKnown : 0);
  return face;
}

}  // namespace fercore
