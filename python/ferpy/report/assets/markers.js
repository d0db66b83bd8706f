// The group's response to each marker: small plots on one scale, and a table of means.

const MARKERS_A_PAGE = 12;

function responseCurves(response, panel, column) {
  const { mean, deviation } = response.curves[panel];
  const none = response.times.map(() => null);
  const [means, spread] = [unpack(mean[column]) ?? none, unpack(deviation[column]) ?? none];
  const edge = (sign) =>
    spread.map((value, index) => (value === null ? null : means[index] + sign * value));
  return { means, spread, low: edge(-1), high: edge(1) };
}

function sharedRange(panel, column) {
  let [least, most] = [0, 0.1];
  for (const response of report.responses) {
    const { means, low, high } = responseCurves(response, panel, column);
    [least, most] = [Math.min(least, ...means, ...low), Math.max(most, ...means, ...high)];
  }
  const margin = (most - least) / 20;
  return [least - margin, most + margin];
}

function plotResponse(place, response, panel, column, range) {
  const { means, spread, low, high } = responseCurves(response, panel, column);
  const { times } = response;
  const colour = colourOf(panel, column);
  const pieces = runs(means);
  const notes = spread.map((value, index) => {
    const deviation = value === null ? "" : ` \u00b1 ${fixed(value, PANELS[panel].digits)}`;
    return `${deviation}, n = ${response.tracks[panel][index]}`;
  });
  const own = {
    text: along(pieces, notes),
    hovertemplate: `%{y:.${PANELS[panel].digits}f}%{text}<extra></extra>`,
  };
  const traces = [
    bandTrace(times, low, high, runs(low), colour, {}),
    ...lineTraces(times, means, pieces, colour, {}, own),
  ];
  const during = { x0: 0, x1: response.duration, yref: "paper", y0: 0, y1: 1 };
  plot(place, traces, {
    height: 240,
    margin: { l: 52, r: 8, t: 26, b: 42 },
    showlegend: false,
    xaxis: {
      title: { text: "seconds from the marker's start", font: { size: 11 } },
      showgrid: false,
      zerolinecolor: "#9aa5b1",
      hoverformat: ".2f",
      ticks: "outside",
      spikethickness: 1,
    },
    yaxis: {
      title: { text: plotText(readingName(panel, column)), font: { size: 11 } },
      range,
      fixedrange: true,
      gridcolor: RULE,
      zerolinecolor: "#c3cad2",
    },
    shapes: [
      { type: "rect", ...during, layer: "below", fillcolor: MARKER_SHADE, line: { width: 0 } },
    ],
  });
}

function showResponses() {
  const [panel, column] = JSON.parse(byId("reading").value);
  const first = MARKERS_A_PAGE * byId("marker-page").selectedIndex;
  const shown = report.responses.slice(first, first + MARKERS_A_PAGE);
  const figures = shown.map((response) => {
    const count = counted(Math.max(...response.tracks[panel]), "participant");
    const caption = [
      element("b", {}, isolated(response.marker)),
      element("span", { className: "note" }, count),
    ];
    return element("figure", {}, element("figcaption", {}, ...caption), element("div"));
  });
  for (const old of byId("responses").children) Plotly.purge(old.lastChild);
  byId("responses").replaceChildren(...figures);
  const range = sharedRange(panel, column);
  shown.forEach((response, index) =>
    plotResponse(figures[index].lastChild, response, panel, column, range),
  );
}

function meanSummary(summaries) {
  const mean = (value) => {
    const known = summaries.map(value).filter((number) => number != null);
    return known.length ? sum(known) / known.length : null;
  };
  return {
    usable: mean(({ usable }) => usable),
    valence: mean(({ valence }) => valence),
    shares: labels.map((_, column) => mean(({ shares }) => shares[column])),
  };
}

function grouped(summaries) {
  const groups = new Map();
  for (const summary of summaries) {
    if (!groups.has(summary.marker)) groups.set(summary.marker, []);
    groups.get(summary.marker).push(summary);
  }
  return [...groups].map(([marker, members]) => ({
    marker,
    count: members.filter(({ shares }) => shares.some(Boolean)).length,
    ...meanSummary(members),
  }));
}

function showMarkers() {
  byId("markers").hidden = !report.responses.length;
  if (!report.responses.length) return;
  const readings = byId("reading");
  for (const panel of new Set(["valence", ...Object.keys(PANELS)])) {
    const options = report.panels[panel].flatMap((_, column) =>
      report.responses.some(({ curves }) => curves[panel].mean[column])
        ? [new Option(readingName(panel, column), JSON.stringify([panel, column]))]
        : [],
    );
    if (options.length)
      readings.append(element("optgroup", { label: PANELS[panel].title }, ...options));
  }
  const pages = byId("marker-page");
  for (let first = 0; first < report.responses.length; first += MARKERS_A_PAGE) {
    const last = Math.min(first + MARKERS_A_PAGE, report.responses.length);
    pages.append(new Option(`markers ${first + 1} to ${last} of ${report.responses.length}`));
  }
  pages.hidden = pages.length < 2;
  readings.onchange = pages.onchange = showResponses;
  if (readings.length) showResponses();

  const means = grouped(participants.flatMap(({ track }) => grouped(track.byMarker ?? [])));
  const columns = [MARKER_COLUMN, numberColumn("Participants", ({ count }) => count, String)];
  byId("marker-means").append(table([...columns, ...summaryColumns((row) => row)], means));
}
