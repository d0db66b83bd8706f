#include "fercore/voting.hpp"

#include <tuple>

#include "support.hpp"

namespace fercore {

int vote(const int* votes, int regions, const float* probabilities, int labels, int whole) {
  int winner = -1;
  std::tuple<int, float, bool> best{0, 0, false};
  for (int region = 0; region < regions; ++region) {
    const int label = votes[region];
    require(label >= -1 && label < labels, "a vote must be a label's index, or -1");
    if (label < 0) continue;
    float probability = 0;
    for (int other = 0; probabilities && other < regions; ++other)
      if (votes[other] >= 0) probability += probabilities[std::ptrdiff_t{other} * labels + label];
    const std::tuple<int, float, bool> standing{int(std::count(votes, votes + regions, label)),
                                                probability, region == whole};
    if (standing > best) best = standing, winner = label;
  }
  return winner;
}

}  // namespace fercore
