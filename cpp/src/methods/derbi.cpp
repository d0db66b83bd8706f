#include "methods/runs.hpp"

namespace fercore {
namespace {

int root_of(ArenaVector<int>& parents, int label) {
  while (parents[label] != label) label = parents[label] = parents[parents[label]];
  return label;
}

void absorb(Region& region, const Region& part) {
  region.area += part.area;
  region.x0 = std::min(region.x0, part.x0), region.y0 = std::min(region.y0, part.y0);
  region.x1 = std::max(region.x1, part.x1), region.y1 = std::max(region.y1, part.y1);
}

}  // namespace

ArenaVector<Region> find_regions(const Plane& mask, ArenaVector<Run>* runs) {
  ArenaVector<Region> regions;
  ArenaVector<int> parents;
  // Each row's edges and labels, for this row and the last. An edge past the row ends each list.
  const int row_size = mask.width + 4;
  ArenaVector<std::int32_t> memory(4 * std::size_t(row_size));
  std::int32_t *edges = memory.data(), *labels = edges + row_size;
  std::int32_t *edges_above = labels + row_size, *labels_above = edges_above + row_size;
  edges_above[0] = edges_above[1] = row_size;
  const auto run_edges = simd::kernels().run_edges;
  for (int y = 0; y < mask.height; ++y) {
    const int count = run_edges(row_of(mask, y), mask.width, edges);
    edges[count] = edges[count + 1] = row_size;
    for (int at = 0, above = 0; at < count; at += 2) {
      const int start = edges[at], end = edges[at + 1];
      while (edges_above[above + 1] < start) above += 2;
      int label = -1;
      for (int touching = above; edges_above[touching] <= end; touching += 2) {
        const int other = root_of(parents, labels_above[touching]);
        if (label >= 0) parents[std::max(label, other)] = std::min(label, other);
        label = label < 0 ? other : std::min(label, other);
      }
      const Region part{end - start, start, y, end, y + 1, 0};
      if (label < 0) {
        parents.push_back(label = int(regions.size()));
        regions.push_back(part);
      } else {
        absorb(regions[label], part);
      }
      labels[at] = label;
      if (runs) runs->push_back({y, start, end, label});
    }
    std::swap(edges, edges_above);
    std::swap(labels, labels_above);
  }

  // A parent comes before its children, so one pass renumbers all and gathers the parts.
  int kept = 0;
  for (int label = 0; label < int(parents.size()); ++label) {
    if (parents[label] == label)
      regions[parents[label] = kept++] = regions[label];
    else
      absorb(regions[parents[label] = parents[parents[label]]], regions[label]);
  }
  regions.resize(kept);
  for (Region& region : regions)
    region.density = float(region.area) / float((region.x1 - region.x0) * (region.y1 - region.y0));
  if (runs)
    for (Run& run : *runs) run.region = parents[run.region];
  return regions;
}

std::vector<Region> derbi(const ImageView& mask) {
  const ArenaVector<Region> regions = find_regions(gray_plane(mask), nullptr);
  return {regions.begin(), regions.end()};
}

}  // namespace fercore
