// Per-call state, kept apart from the immutable models.
#pragma once

#include "fercore/face.hpp"
#include "image/colour_crop.hpp"
#include "image/pyramid.hpp"
#include "methods/features.hpp"
#include "network/network.hpp"

namespace fercore {

constexpr int kMaxCropSide = 256;

// One worker's memory.
struct Scratch {
  Network::Scratch network;
  ColourCropper colour;
  Pyramid crop_pyramid;
  FeatureScratch methods;
  Buffer<u8> crop, doubled, input, aligned;
  Buffer<float> features;
  Scores lean;  // what the sensitivity added to the logits of the last face that was scored
};

}  // namespace fercore
