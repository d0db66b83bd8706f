// The report's data, and what its sections share. Users' names enter the page only as text nodes,
// and plots only through plotText.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const labels = report.panels.expressions;
const participants = report.recordings.flatMap((recording) =>
  recording.tracks.map((track) => ({ recording, track })),
);

const INK = "#1f2933";
const RULE = "#e2e6ea";
const MARKER_SHADE = "rgba(120, 135, 150, 0.12)";
const MISSING = 255; // in a packed curve
const UNIT_NAMES = {
  AU01: "inner brow raiser",
  AU02: "outer brow raiser",
  AU04: "brow lowerer",
  AU05: "upper lid raiser",
  AU06: "cheek raiser",
  AU07: "lid tightener",
  AU09: "nose wrinkler",
  AU10: "upper lip raiser",
  AU12: "lip corner puller",
  AU14: "dimpler",
  AU15: "lip corner depressor",
  AU16: "lower lip depressor",
  AU17: "chin raiser",
  AU18: "lip pucker",
  AU20: "lip stretcher",
  AU23: "lip tightener",
  AU24: "lip pressor",
  AU25: "lips part",
  AU26: "jaw drop",
  AU27: "mouth stretch",
  AU43: "eyes closed",
};
const PANELS = {
  expressions: { title: "Expressions", colours: report.colours, digits: 2 },
  valence: { title: "Valence", colours: ["#1f5fa8"], digits: 2 },
  units: { title: "Action units", colours: ["#5b3a9e"], digits: 2 },
  pose: { title: "Pose, in degrees", colours: ["#0f8b8d", "#c2571a", "#7a6fbe"], digits: 0 },
  quality: { title: "Quality", colours: ["#52606d"], digits: 2 },
};

const byId = (id) => document.getElementById(id);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share == null ? "" : `${Math.round(100 * share)}%`);
const fixed = (value, digits = 2) =>
  value == null ? "" : value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");
const colourOf = (panel, column) => PANELS[panel].colours[column % PANELS[panel].colours.length];
const translucent = (colour, alpha) =>
  `rgba(${[1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16))}, ${alpha})`;

function readingName(panel, column) {
  const name = report.panels[panel][column];
  return panel === "units" && Object.hasOwn(UNIT_NAMES, name)
    ? `${name} ${UNIT_NAMES[name]}`
    : name;
}

function participantName({ recording, track }) {
  return recording.tracks.length > 1 ? `${recording.file}, track ${track.id}` : recording.file;
}

function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

// Plotly reads tags, entities, %{templates} and $formulas$ in its strings.
const plotText = (text) => text.replace(/[<>&%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);

const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

function unpack(packed) {
  if (!packed) return null;
  const [low, high, base64] = packed;
  return Array.from(bytes(base64), (byte) =>
    byte === MISSING ? null : low + ((high - low) * byte) / (MISSING - 1),
  );
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Isolated, so that a right-to-left name does not reorder what stands beside it.
const isolated = (name) => element("bdi", {}, name);

function swatch(column) {
  const square = element("span", {
    className: "swatch",
    style: `background: ${report.colours[column]}`,
  });
  return element("span", {}, square, isolated(labels[column]));
}

function shareBar(shares) {
  const parts = shares.map((share, column) =>
    element(
      "span",
      {
        title: `${labels[column]} ${percent(share)}`,
        style: `width: ${100 * share}%; background: ${report.colours[column]}`,
      },
      share >= 0.08 ? percent(share) : "",
    ),
  );
  return element("div", { className: "shares" }, ...parts.filter((_, column) => shares[column]));
}

// Each column has a title, a cell(row), and perhaps a className and a key(row) to sort by.
function table(columns, rows) {
  const body = element("tbody");
  const lines = rows.map((row) => {
    const cells = columns.map(({ cell, className = "" }) =>
      element("td", { className }, cell(row)),
    );
    return { row, line: body.appendChild(element("tr", {}, ...cells)) };
  });
  const sortBy = (key, heading) => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const order = (a, b) =>
      typeof a === "string" ? a.localeCompare(b, undefined, { numeric: true }) : a - b;
    lines.sort(({ row: one }, { row: other }) => {
      const [a, b] = [key(one), key(other)];
      return (a == null) - (b == null) || sign * order(a, b);
    });
    for (const { line } of lines) body.append(line);
  };
  const headings = columns.map(({ title, key, className = "" }) => {
    const heading = element("th", { className });
    heading.append(key ? element("button", { onclick: () => sortBy(key, heading) }, title) : title);
    return heading;
  });
  return element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
}

function numberColumn(title, key, format) {
  return {
    title,
    key,
    className: "number",
    cell: (row) => (key(row) == null ? "" : format(key(row))),
  };
}

function summaryColumns(summaryOf) {
  return [
    numberColumn("Usable", (row) => summaryOf(row)?.usable, percent),
    {
      title: "Share of the time",
      className: "wide",
      cell: (row) => shareBar(summaryOf(row)?.shares ?? []),
    },
    numberColumn("Mean valence", (row) => summaryOf(row)?.valence, fixed),
  ];
}

const MARKER_COLUMN = {
  title: "Marker",
  key: (row) => row.marker,
  cell: (row) => isolated(row.marker),
};

// Each run of consecutive points that have a value, as their indices.
function runs(values, afterGap = new Set()) {
  const found = [];
  values.forEach((value, index) => {
    if (value === null) return;
    if (values[index - 1] == null || afterGap.has(index)) found.push([]);
    found.at(-1).push(index);
  });
  return found;
}

const along = (pieces, values) =>
  pieces.flatMap((run) => [...run.map((index) => values[index]), null]);

// A line, and dots for the points that have no neighbour to be joined to.
function lineTraces(times, values, pieces, colour, shared, own) {
  const alone = pieces.filter((run) => run.length === 1);
  const line = {
    x: along(pieces, times),
    y: along(pieces, values),
    line: { color: colour, width: 1.8 },
  };
  const dots = {
    x: along(alone, times),
    y: along(alone, values),
    marker: { color: colour, size: 4 },
  };
  return [
    { ...shared, ...line, mode: "lines", ...own },
    { ...shared, ...dots, mode: "markers", hoverinfo: "skip", showlegend: false },
  ];
}

function bandTrace(times, low, high, pieces, colour, shared) {
  const around = (out, back) =>
    pieces.flatMap((run) => [
      ...run.map((i) => out[i]),
      ...run.map((i) => back[i]).reverse(),
      null,
    ]);
  const shade = translucent(colour, 0.22);
  return {
    ...shared,
    x: around(times, times),
    y: around(high, low),
    mode: "lines",
    fill: "toself",
    fillcolor: shade,
    line: { color: shade, width: 0.7 }, // keeps a peak that is thinner than a pixel
    hoverinfo: "skip",
    showlegend: false,
  };
}

function plot(place, traces, layout) {
  const style = {
    font: { family: "system-ui, sans-serif", size: 12, color: INK },
    hovermode: "x unified",
    hoverlabel: { namelength: -1, bgcolor: "white", bordercolor: RULE },
  };
  // The buttons are named one by one, since Plotly's own set can upload a plot.
  return Plotly.react(
    place,
    traces,
    { ...style, ...layout },
    {
      modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
      toImageButtonOptions: { format: "svg", filename: "ferpy" },
      doubleClick: "reset",
      displaylogo: false,
      showTips: false,
      responsive: true,
    },
  );
}
