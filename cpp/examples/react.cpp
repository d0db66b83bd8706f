// Greets whoever faces the camera and smiles. It reads 640x480 gray frames at 30 a second:
//   ffmpeg -i /dev/video0 -s 640x480 -r 30 -pix_fmt gray -f rawvideo - | react
#include <cmath>
#include <fercore/fercore.hpp>
#include <iostream>

int main() {
  const fercore::Analyzer analyzer;
  fercore::Tracker tracker(analyzer);
  std::vector<char> pixels(640 * 480);
  for (int frame = 0; std::cin.read(pixels.data(), pixels.size()); ++frame) {
    tracker.update({pixels.data(), 640, 480, 640, fercore::PixelFormat::mono8}, frame / 30.0);
    for (const fercore::Event& event : tracker.events())
      if (event.kind == fercore::EventKind::started &&
          analyzer.labels()[event.expression] == "happiness" &&
          std::abs(tracker.face(event.track_id)->pose.yaw) < 25)
        std::cout << "Hello, number " << event.track_id << '!' << std::endl;
  }
}
