// One participant's readings over time, as panels that share their time axis.

const PANEL_GAP = 30; // pixels, with room for a title
const MOST_MARKER_LANES = 4;
const LEAST_LOSS_SHOWN = 0.2; // of its panel's height, so that one lost frame is seen

function spanTrace(spans, own) {
  return {
    type: "bar",
    orientation: "h",
    base: spans.map(([start]) => start),
    x: spans.map(([start, end]) => end - start),
    width: 0.9,
    showlegend: false,
    hovertemplate: "%{hovertext}<extra></extra>",
    ...own,
  };
}

function markerPanel({ markers }) {
  if (!markers.length) return null;
  const sorted = [...markers].sort((one, other) => one[1] - other[1]);
  const laneEnds = [];
  const lanes = sorted.map(([, start, end]) => {
    const free = laneEnds.findIndex((laneEnd) => laneEnd <= start);
    const lane = free >= 0 ? free : Math.min(laneEnds.length, MOST_MARKER_LANES - 1);
    laneEnds[lane] = end;
    return lane;
  });
  const trace = spanTrace(
    sorted.map(([, start, end]) => [start, end]),
    {
      y: lanes,
      text: sorted.map(([name]) => plotText(name)),
      hovertext: sorted.map(
        ([name, start, end]) => `${plotText(name)}: ${fixed(start)} to ${fixed(end)} s`,
      ),
      textposition: "inside",
      insidetextanchor: "middle",
      textangle: 0,
      marker: { color: "#d5dbe1", line: { color: "#9aa5b1", width: 1 } },
    },
  );
  const axis = { range: [laneEnds.length - 0.5, -0.5], visible: false };
  return { title: "Markers", height: 24 * laneEnds.length, axis, traces: [trace] };
}

function episodePanel({ episodes }) {
  const colours = episodes.map(([label]) => report.colours[label]);
  const trace = spanTrace(
    episodes.map(([, onset, , offset]) => [onset, offset]),
    {
      y: episodes.map(() => 0),
      hovertext: episodes.map(
        ([label, onset, peak, offset]) =>
          `${plotText(labels[label])}: ${fixed(onset)} to ${fixed(offset)} s, peak at ${fixed(peak)} s`,
      ),
      marker: { color: colours, line: { color: colours, width: 0.5 } },
    },
  );
  const title = episodes.length ? "Episodes" : "No episodes";
  return { title, height: 18, axis: { range: [-0.5, 0.5], visible: false }, traces: [trace] };
}

function linePanel(panel, { curves, middle, afterGap, seconds }, height, axis) {
  const { mean, low, high } = curves[panel];
  const format = `.${PANELS[panel].digits}f`;
  const bands = [];
  const lines = mean.flatMap((values, column) => {
    if (!values) return [];
    const pieces = runs(values, afterGap);
    const colour = colourOf(panel, column);
    const shared = { legendgroup: `${panel} ${column}` };
    const extremes = ` (%{customdata[0]:${format}} to %{customdata[1]:${format}})`;
    bands.push(bandTrace(middle, low[column], high[column], seconds ? pieces : [], colour, shared));
    return lineTraces(middle, values, pieces, colour, shared, {
      name: plotText(readingName(panel, column)),
      showlegend: mean.length > 1,
      customdata: along(
        pieces,
        low[column].map((least, index) => [least, high[column][index]]),
      ),
      hovertemplate: `%{y:${format}}${seconds ? extremes : ""}`,
    });
  });
  return lines.length
    ? { title: PANELS[panel].title, height, axis, traces: [...bands, ...lines] }
    : null;
}

function unitPanel(track, { curves, first, last, afterGap }) {
  const units = curves.units.high;
  if (!units.some(Boolean)) return null;
  const half = track.frameSeconds / 2 || 0.02;
  const edges = [];
  const cells = []; // each one's bin, or null for a gap
  first.forEach((time, index) => {
    if (afterGap.has(index)) {
      edges.push(Math.min(last[index - 1] + half, (2 * last[index - 1] + time) / 3));
      cells.push(null);
    }
    edges.push(index ? Math.max(time - half, (last[index - 1] + time) / 2) : time - half);
    cells.push(index);
  });
  edges.push(last.at(-1) + half);
  const rows = units.map((_, column) => column);
  const names = rows.map((column) => plotText(readingName("units", column)));
  const trace = {
    type: "heatmap",
    x: edges,
    y: rows,
    z: units.map((values) => cells.map((index) => values?.[index] ?? null)),
    zmin: 0,
    zmax: 1,
    colorscale: [
      [0, "#f1edf8"],
      [0.5, "#a28bd0"],
      [1, "#3b1f78"],
    ],
    colorbar: { thickness: 10, outlinewidth: 0, yanchor: "top", ypad: 0, x: 1.005, dtick: 0.5 },
    hoverongaps: false,
    hovertemplate: "%{y}: %{z:.2f}<extra></extra>",
  };
  const axis = {
    range: [rows.length - 0.5, -0.5],
    tickvals: rows,
    ticktext: names,
    tickfont: { size: 10 },
  };
  return {
    title: PANELS.units.title,
    height: 13 * rows.length,
    axis: { ...axis, showgrid: false },
    traces: [trace],
  };
}

function lossPanel(recording, track) {
  const { first, last, afterGap } = storedTimes(track);
  const half = track.frameSeconds / 2;
  const within = (packed) =>
    unpack(packed).flatMap((share, i) =>
      share > 0 ? [[first[i] - half, last[i] + half, share]] : [],
    );
  const between = [...afterGap].map((index) => [last[index - 1] + half, first[index] - half, 1]);
  const atEnds = [
    [recording.start, first[0] - half, 1],
    [last.at(-1) + half, recording.end, 1],
  ];
  const blocks = (name, colour, spans) => ({
    name,
    x: spans.flatMap(([start, end]) => [start, start, end, end, null]),
    y: spans.flatMap(([, , share]) => [
      0,
      ...Array(2).fill(Math.max(share, LEAST_LOSS_SHOWN)),
      0,
      null,
    ]),
    mode: "lines",
    fill: "toself",
    fillcolor: colour,
    line: { color: colour, width: 1 },
    hoverinfo: "skip",
    showlegend: true,
  });
  const unseen = [
    ...within(track.unseen),
    ...between,
    ...atEnds.filter(([start, end]) => start < end),
  ];
  const traces = [
    blocks("face not seen", "#52606d", unseen),
    blocks("too poor to use", "#e08a3c", within(track.poor)),
  ];
  const title = traces.some(({ x }) => x.length) ? "Frames lost" : "No frames lost";
  return { title, height: 26, axis: { range: [0, 1], visible: false }, traces };
}

function timelineFigure({ recording, track }, readings) {
  const fromZero = { range: [-0.03, 1.03], tickvals: [0, 0.5, 1] };
  const panels = [
    markerPanel(recording),
    episodePanel(track),
    linePanel("expressions", readings, 190, fromZero),
    linePanel("valence", readings, 90, { range: [-1.05, 1.05], tickvals: [-1, 0, 1] }),
    unitPanel(track, readings),
    linePanel("pose", readings, 90, { nticks: 5, autorangeoptions: { include: [-15, 15] } }),
    linePanel("quality", readings, 50, { ...fromZero, tickvals: [0, 1] }),
    lossPanel(recording, track),
  ].filter(Boolean);

  const height = sum(panels.map((panel) => panel.height + PANEL_GAP));
  const margin = { l: 150, r: 140, t: 10, b: 45 };
  const shade = recording.markers.map(([, start, end]) => `M${start},0V1H${end}V0Z`).join("");
  const layout = {
    height: height + margin.t + margin.b,
    margin,
    barmode: "overlay",
    xaxis: {
      title: { text: "seconds" },
      range: recording.start < recording.end ? [recording.start, recording.end] : undefined,
      anchor: "free",
      position: 0,
      hoverformat: ".2f",
      showgrid: false,
      zeroline: false,
      showline: true,
      linecolor: "#9aa5b1",
      ticks: "outside",
      exponentformat: "none",
      spikethickness: 1,
    },
    annotations: [],
    shapes: [],
  };
  let top = 1;
  const traces = panels.flatMap((panel, index) => {
    const suffix = index ? index + 1 : "";
    top -= PANEL_GAP / height;
    const domain = [Math.max(0, top - panel.height / height), top];
    layout[`yaxis${suffix}`] = {
      domain,
      fixedrange: true,
      gridcolor: RULE,
      zerolinecolor: "#c3cad2",
      ...panel.axis,
    };
    layout[`legend${suffix}`] = {
      x: 1.005,
      y: top,
      yanchor: "top",
      tracegroupgap: 0,
      font: { size: 11 },
    };
    layout.annotations.push({
      text: `<b>${panel.title}</b>`,
      showarrow: false,
      ...{ xref: "paper", x: 0, xanchor: "left", yref: "paper", y: top, yanchor: "bottom" },
    });
    if (shade && index) {
      const line = { color: MARKER_SHADE, width: 1 };
      const yref = `y${suffix} domain`;
      layout.shapes.push({
        type: "path",
        path: shade,
        yref,
        layer: "below",
        fillcolor: MARKER_SHADE,
        line,
      });
    }
    for (const trace of panel.traces) {
      Object.assign(trace, { yaxis: `y${suffix}`, legend: `legend${suffix}` });
      if (trace.colorbar) Object.assign(trace.colorbar, { y: top, len: panel.height / height });
    }
    top = domain[0];
    return panel.traces;
  });
  return { traces, layout };
}

function plotTimeline(participant) {
  const { recording, track } = participant;
  const place = byId("timeline-plot");
  let seconds = pointSeconds(track, recording.end - recording.start);
  const figure = () => {
    const readings = readingsOf(track, seconds);
    byId("thinning").textContent = readings.seconds
      ? `Here a point is the mean of ${+readings.seconds.toPrecision(3)} s, a band reaches its least and greatest frame, and action units show the greatest.`
      : "Here a point is a frame.";
    return timelineFigure(participant, readings);
  };
  const { traces, layout } = figure();
  Plotly.purge(place); // or a double click would return to another video's range
  plot(place, traces, layout);
  place.on("plotly_relayout", () => {
    const [start, end] = place.layout.xaxis.range;
    if (seconds === pointSeconds(track, end - start)) return;
    seconds = pointSeconds(track, end - start);
    const { traces } = figure();
    traces.forEach((trace, index) => (trace.visible = place.data[index].visible));
    Plotly.react(place, traces, place.layout);
  });
}

function zoomTo(start, end) {
  const margin = Math.max(1, end - start);
  Plotly.relayout(byId("timeline-plot"), { "xaxis.range": [start - margin, end + margin] });
  byId("timeline").scrollIntoView();
}

// A table that is built only when it is opened, since it may have thousands of rows.
function fold(details, columns, rows) {
  details.hidden = !rows.length;
  details.ontoggle = () =>
    details.lastElementChild.replaceChildren(details.open ? table(columns, rows) : "");
  details.ontoggle();
}

function showParticipant(index) {
  const { track } = participants[index];
  byId("participant").selectedIndex = index;
  byId("previous").disabled = index === 0;
  byId("next").disabled = index === participants.length - 1;
  plotTimeline(participants[index]);

  const seconds = (title, key) => numberColumn(`${title}, s`, key, fixed);
  const episodeColumns = [
    {
      title: "Expression",
      key: ([label]) => labels[label],
      cell: ([label, onset, , offset]) =>
        element("button", { onclick: () => zoomTo(onset, offset) }, swatch(label)),
    },
    ...["Onset", "Peak", "Offset"].map((title, at) => seconds(title, (episode) => episode[at + 1])),
    seconds("Length", ([, onset, , offset]) => offset - onset),
  ];
  byId("episodes").firstElementChild.textContent = counted(track.episodes.length, "episode");
  fold(byId("episodes"), episodeColumns, track.episodes);
  fold(byId("own-markers"), [MARKER_COLUMN, ...summaryColumns((row) => row)], track.byMarker ?? []);
}

function showTimelines() {
  const choice = byId("participant");
  byId("timeline").hidden = !participants.length;
  if (!participants.length) return;
  for (const participant of participants) choice.append(new Option(participantName(participant)));
  choice.onchange = () => showParticipant(choice.selectedIndex);
  byId("previous").onclick = () => showParticipant(choice.selectedIndex - 1);
  byId("next").onclick = () => showParticipant(choice.selectedIndex + 1);
  showParticipant(0);
}
