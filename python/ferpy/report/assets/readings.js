// A track's readings at the detail that a view has room for.

const POINTS_IN_VIEW = 600; // at most; more would be a blur, and slow to draw

// The seconds that one point should span in a view of this length; 0 for all the stored detail.
function pointSeconds(track, viewSeconds) {
  const seconds = 2 ** Math.ceil(Math.log2(viewSeconds / POINTS_IN_VIEW));
  return seconds > Math.max(track.binSeconds ?? 0, 2 * track.frameSeconds) ? seconds : 0;
}

function storedTimes(track) {
  const [first, last] = [track.first, track.last].map(
    (text) => new Float32Array(bytes(text).buffer),
  );
  return { first, last, afterGap: new Set(track.afterGap) };
}

function readingsOf(track, seconds) {
  const stored = storedTimes(track);
  const point = (bin) => (seconds ? Math.floor(stored.first[bin] / seconds) : bin);
  const starts = [...stored.first.keys()].filter((bin) => !bin || point(bin) !== point(bin - 1));
  const ends = [...starts.slice(1), stored.first.length];
  const first = starts.map((bin) => stored.first[bin]);
  const last = ends.map((bin) => stored.last[bin - 1]);
  const isAfterGap = (index) =>
    stored.afterGap.has(starts[index]) && first[index] - last[index - 1] >= seconds / 2;

  const merged = (curves, combine) =>
    curves?.map(unpack).map(
      (values) =>
        values &&
        starts.map((start, index) => {
          const known = values.slice(start, ends[index]).filter((value) => value !== null);
          return known.length ? combine(known) : null;
        }),
    );
  const curves = Object.entries(track.curves).map(([panel, { mean, low = mean, high = mean }]) => [
    panel,
    {
      mean: merged(mean, (values) => sum(values) / values.length),
      low: merged(low, (values) => Math.min(...values)),
      high: merged(high, (values) => Math.max(...values)),
    },
  ]);
  return {
    first,
    last,
    middle: first.map((time, index) => (time + last[index]) / 2),
    afterGap: new Set([...starts.keys()].filter(isAfterGap)),
    curves: Object.fromEntries(curves),
    seconds: seconds || track.binSeconds, // null if each point is a frame
  };
}
