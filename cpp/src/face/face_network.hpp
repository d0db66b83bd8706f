// The face network, which gives every output of a face from one pass.
#pragma once

#include <optional>

#include "face/heads.hpp"
#include "face/mesh.hpp"
#include "face/scratch.hpp"

namespace fercore {

constexpr float kLeastVisibility = 0.5f;

// Has length 1, and points alike for pictures of one face. It never leaves the tracker's memory.
using Likeness = Values<64>;

// What further readings add to the logarithms of a face's scores.
using Correction = Scores;

// What is known of a face before the network sees it.
enum class Prior {
  doubted,  // a caller's box, in which the detector found none
  detected,
  followed  // it was there a frame ago
};

// What the network tells the core alone.
struct Verdict {
  bool present = true;        // the crop holds a face
  bool legible = true;        // its quality allows a reading
  bool placed = false;        // the face's landmarks are the network's
  float presence = INFINITY;  // as a logit, how far it vouches for that
  Likeness likeness;          // empty if the network has none
};

// A model's `crop.landmarks`, moved to run from -0.5 to 0.5.
Landmarks load_framing(const Fields& fields);

class FaceNetwork {
 public:
  explicit FaceNetwork(const Fields& fields);

  const Schema& schema() const { return schema_; }
  const Landmarks& framing() const { return framing_; }
  int embedding_size() const { return int(embedding_scale_.size()); }
  bool gives_only_scores() const { return heads_.all().size() == 2; }
  float least_likeness() const { return least_likeness_; }  // the cosine under which faces differ

  // Crops and runs the whole face. The rest read its outputs, and the crop that it leaves behind.
  Network::Outputs look(const Pyramid& image, const Window& window, Scratch& scratch) const;

  void judge_covers(const Network::Outputs& outputs, Face& face) const;

  // Fills in a blank face but for its scores.
  Verdict describe(const Network::Outputs& outputs, const Window& window, Prior prior,
                   Scratch& scratch, Face& face) const;

  // Sets the face's visibilities and scores. It may overwrite the outputs, so it comes last.
  void score(const Network::Outputs& outputs, float sensitivity, bool regions, Scratch& scratch,
             Face& face) const;

  // The scores waver a little with the framing, which can tip a close call. Straight after score(),
  // this asks for further opinions on one, in zoomed copies of `window`, until their mean is clear.
  // Empty if it asked for none.
  Correction reconsider(const Pyramid& image, const Window& window, float sensitivity,
                        Scratch& scratch, const Face& face) const;
  void correct(const Correction& correction, bool regions, Face& face) const;

  // Takes the memory that opinions need beyond that of score() with regions. Follows look().
  void reserve(Scratch& scratch) const;

  void embed(const Network::Outputs& outputs, float* embedding) const;
  Mesh mesh(const MeshCode& code) const;

 private:
  // Who gives an opinion on a whole face: the network itself, the whole face's expert, or the two
  // halves' together.
  enum Reader { kNetwork, kExpert, kHalves };
  struct Opinion {
    Reader reader;
    float zoom, lead;  // it is not asked for if the best label leads by so many logits
  };
  // Knows only the expressions of one region.
  struct Expert {
    Network network;
    bool symmetric;  // else it reads the mirror image too
  };

  void load_embedding(const Fields& fields);
  void load_experts(const Fields& file);
  void load_opinions(const Fields& fields);
  int height_of(FaceRegion region) const { return region == kWhole ? side_ : side_ / 2; }
  void cut(const Pyramid& image, const Window& window, Scratch& scratch) const;
  const u8* input_of(FaceRegion region, Scratch& scratch) const;
  Scores score_whole(const Network::Outputs& outputs, float sensitivity, Scratch& scratch) const;
  Scores score_half(FaceRegion region, Scratch& scratch) const;
  Scores expert_logits(FaceRegion region, Scratch& scratch) const;
  Scores ask(Reader reader, float sensitivity, Scratch& scratch) const;
  Scores calibrated(FaceRegion region, const float* logits, const Scores& lean = {}) const;
  float clarity(const Window& window, Scratch& scratch) const;

  Schema schema_;
  Heads heads_;
  Landmarks framing_;
  int side_, margin_;
  bool oversampled_;
  Network network_;
  std::optional<Expert> experts_[3];  // by region
  std::vector<Opinion> opinions_;
  std::vector<float> opinion_sharpness_, opinion_offsets_;  // for kExpert and kHalves
  std::vector<float> sharpness_, offsets_;                  // per region, and per region and label
  Head expression_, faint_, covered_, presence_, geometry_, landmarks_, mesh_, likeness_;
  float least_presence_, least_quality_, least_likeness_;
  std::optional<MeshBasis> basis_;
  int embedding_depth_ = 0;  // in layers before the last hidden one
  std::vector<float> embedding_scale_;
};

}  // namespace fercore
