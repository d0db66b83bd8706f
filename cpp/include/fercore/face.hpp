// Results. Plain values, which never allocate. What cannot be measured is NaN.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "fercore/image.hpp"

namespace fercore {

constexpr int kMaxLabels = 64, kMaxUnits = 32, kMaxBlendshapes = 52;
constexpr int kMeshPoints = 478, kMaxMeshWeights = 96;
constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();

// A number for each of the names that the model's Schema gives, in their order.
template <int Capacity>
struct Values {
  std::array<float, Capacity> values{};
  int count = 0;

  float operator[](std::size_t index) const { return values[index]; }
  std::size_t size() const { return static_cast<std::size_t>(count); }
  const float* data() const { return values.data(); }
  const float* begin() const { return data(); }
  const float* end() const { return data() + count; }

  // Always an index, even among NaN. Face::expression also tells when there is no answer.
  int best() const { return static_cast<int>(std::max_element(begin(), end()) - begin()); }
};

// A probability for each of the model's labels. They sum to 1.
using Scores = Values<kMaxLabels>;

// Left eye, right eye, nose tip, left and right mouth corners; left and right as seen in the
// upright picture. They may lie outside the image.
using Landmarks = std::array<Point, 5>;

// About where an aligned crop has them, from 0 to 1 across it. No retraining changes this.
inline constexpr Landmarks kAlignedLandmarks{{{0.29583332f, 0.36656666f},
                                              {0.70416665f, 0.36656666f},
                                              {0.5f, 0.59406668f},
                                              {0.332f, 0.76556665f},
                                              {0.668f, 0.76556665f}}};

// In degrees, with a level head at 0: nose to the picture's right, nose up, and clockwise.
struct HeadPose {
  float yaw = kUnknown, pitch = kUnknown, roll = kUnknown;
};

// In MediaPipe's numbering. x, y and z are in pixels, and z grows away from the camera.
struct MeshPoint {
  float x, y, z;
};
using Mesh = std::array<MeshPoint, kMeshPoints>;

// What Analyzer::mesh expands: the crop's place in the image, and weights of the model's shapes.
struct MeshCode {
  Point centre{kUnknown, kUnknown}, across, down;
  std::array<float, kMaxMeshWeights> weights{};
};

// fercore_face, in fercore.h, has the same layout.
struct Face {
  std::int64_t track_id = -1;  // from a Tracker, counting from 1
  Box box;                     // forehead to chin, inside the image
  Landmarks landmarks;
  float detection_score = 0;  // 0 to 1
  int rotation = 0;           // the degrees clockwise by which the image was turned to be read

  // The index of the best label. It is -1, and the scores are NaN, if the face cannot be read.
  int expression = -1;
  Scores scores;             // smoothed over time by a Tracker
  Scores raw_scores;         // from this frame alone
  float valence = kUnknown;  // happiness minus the strongest of sadness, anger, disgust and fear

  // The probability that the part is not covered. Under 0.5 a network scores the other part alone.
  float eyes_visibility = kUnknown, mouth_visibility = kUnknown;

  float quality = kUnknown;  // 0 to 1: how far this reading can be trusted
  HeadPose pose;
  Values<kMaxUnits> action_units;       // 0 to 1
  Values<kMaxBlendshapes> blendshapes;  // 0 to 1; the person's own left and right
  MeshCode mesh_code;

  // If regions were asked for: what each says from its own pixels alone, and the label that the
  // visible ones vote for.
  Scores eyes_scores, mouth_scores, whole_scores;
  int vote = -1;
};

// Describes a field of Face. Heads, records, table columns and smoothing all follow from these.
struct Output {
  enum class Source { core, head, regions };  // head: the network's head of the same name
  enum class Smoothing {
    none,
    average,  // over the tracker's `smoothing` seconds
    steady,   // only of changes within `noise`, so that real ones do not lag
    geometry  // likewise, but all such fields move together
  };
  enum class Type { int64, int32, floats, values };

  const char* name;
  std::size_t offset, bytes;
  Type type;
  Source source;
  Smoothing smoothing;
  float noise;

  template <class Field>
  static constexpr Output of(const char* name, std::size_t offset, Source source,
                             Smoothing smoothing, float noise) {
    return {name,   offset,    sizeof(Field), type_of(static_cast<Field*>(nullptr)),
            source, smoothing, noise};
  }

 private:
  static constexpr Type type_of(std::int64_t*) { return Type::int64; }
  static constexpr Type type_of(int*) { return Type::int32; }
  static constexpr Type type_of(void*) { return Type::floats; }
  template <int Capacity>
  static constexpr Type type_of(Values<Capacity>*) {
    return Type::values;
  }
};

#define FERCORE_OUTPUT(field, source, smoothing, noise)                                    \
  Output::of<decltype(Face::field)>(#field, offsetof(Face, field), Output::Source::source, \
                                    Output::Smoothing::smoothing, noise)
inline constexpr Output kOutputs[] = {
    FERCORE_OUTPUT(track_id, core, none, 0),
    FERCORE_OUTPUT(box, core, geometry, 0),
    FERCORE_OUTPUT(landmarks, core, geometry, 0),
    FERCORE_OUTPUT(detection_score, core, none, 0),
    FERCORE_OUTPUT(rotation, core, none, 0),
    FERCORE_OUTPUT(expression, core, none, 0),
    FERCORE_OUTPUT(scores, core, average, 0),
    FERCORE_OUTPUT(raw_scores, core, none, 0),
    FERCORE_OUTPUT(valence, core, none, 0),
    FERCORE_OUTPUT(eyes_visibility, core, none, 0),
    FERCORE_OUTPUT(mouth_visibility, core, none, 0),
    FERCORE_OUTPUT(quality, head, none, 0),
    FERCORE_OUTPUT(pose, head, steady, 2),
    FERCORE_OUTPUT(action_units, head, steady, 0.1f),
    FERCORE_OUTPUT(blendshapes, head, steady, 0.1f),
    FERCORE_OUTPUT(mesh_code, core, geometry, 0),
    FERCORE_OUTPUT(eyes_scores, regions, none, 0),
    FERCORE_OUTPUT(mouth_scores, regions, none, 0),
    FERCORE_OUTPUT(whole_scores, regions, none, 0),
    FERCORE_OUTPUT(vote, regions, none, 0),
};
#undef FERCORE_OUTPUT

}  // namespace fercore
