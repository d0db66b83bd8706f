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
  fercore_tracker_options options;
  fercore_tracker_defaults(&options, sizeof options);
  options.max_faces = 8;
  check(fercore_analyzer_new_with(NULL, NULL, NULL, &analyzer));
  check(fercore_tracker_new_with(analyzer, &options, &tracker));

  const fercore_image frame = {pixels, width, height, 3 * width, "rgb8"};
  fercore_face faces[8];
  size_t found;
  check(fercore_track(tracker, &frame, 0.0, faces, 8, &found));
  for (size_t i = 0; i < found; ++i)
    for (int label = 0; label < fercore_label_count(analyzer); ++label)
      printf("%s %g\n", fercore_label(analyzer, label), faces[i].scores[label]);
  if (fercore_left_out() > 0) fprintf(stderr, "%zu faces did not fit\n", fercore_left_out());

  fercore_event event;
  while (fercore_next_event(tracker, &event))
    if (event.kind == FERCORE_STARTED)
      fprintf(stderr, "%s since %g s\n", fercore_label(analyzer, event.expression), event.time);

  fercore_tracker_free(tracker);
  fercore_analyzer_free(analyzer);
  free(pixels);
  return 0;
}
