/* Feeds a tracker one frame, as a camera loop would, and prints the scores: track PHOTO.ppm */
#include <fercore/fercore.h>
#include <stdio.h>
#include <stdlib.h>

static void check(fercore_status status) {
  if (status == FERCORE_OK) return;
  fprintf(stderr, "%s\n", fercore_last_error());
  exit(1);
}

int main(int count, char** arguments) {
  FILE* file = count > 1 ? fopen(arguments[1], "rb") : NULL;
  int width, height;
  if (!file || fscanf(file, "P6 %d %d 255%*c", &width, &height) != 2) return 2;
  void* pixels = calloc(height, 3 * width);
  if (!pixels || fread(pixels, 3 * width, height, file) != (size_t)height) return 2;
  fclose(file);

  fercore_analyzer* analyzer;
  fercore_tracker* tracker;
  check(fercore_analyzer_new(NULL, NULL, 0, 0, &analyzer));
  check(fercore_tracker_new(analyzer, 0.2, &tracker));

  const fercore_image frame = {pixels, width, height, 3 * width, "rgb8"};
  fercore_face faces[8];
  size_t found;
  check(fercore_track(tracker, &frame, 0.0, faces, 8, &found));
  for (size_t i = 0; i < found; ++i)
    for (int label = 0; label < fercore_label_count(analyzer); ++label)
      printf("%s %g\n", fercore_label(analyzer, label), faces[i].scores[label]);

  fercore_tracker_free(tracker);
  fercore_analyzer_free(analyzer);
  free(pixels);
  return 0;
}
