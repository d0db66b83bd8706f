// The table of participants, and the start of the page.

function nameCell(row) {
  const { recording, track } = row;
  const cell = element("div");
  const open = () => {
    showParticipant(participants.indexOf(row));
    byId("timeline").scrollIntoView();
  };
  cell.append(
    track
      ? element("button", { onclick: open }, isolated(participantName(row)))
      : isolated(recording.file),
  );
  const note = (text, kind = "") => cell.append(element("p", { className: `note ${kind}` }, text));
  if (track === recording.tracks.at(-1)) {
    if (recording.error) note(recording.error, "problem");
    else if (!track) note("No face was found.");
    if (recording.shorterTracks)
      note(`Only the tables have its ${counted(recording.shorterTracks, "shorter track")}.`);
  }
  const portrait = track?.portrait
    ? element("img", { src: `data:image/jpeg;base64,${track.portrait}`, alt: "" })
    : "";
  return element("div", { className: "name" }, portrait, cell);
}

function showOverview() {
  const { recordings } = report;
  const failed = recordings.filter(({ error }) => error).length;
  const totals = [
    counted(recordings.length, "recording"),
    counted(participants.length, "participant"),
    `${duration(sum(recordings.map(({ start, end }) => end - start)))} of video`,
    report.responses.length && counted(report.responses.length, "marker"),
    failed && `${failed} not read to the end`,
  ];
  byId("totals").textContent = totals.filter(Boolean).join(" \u00b7 ");

  const rowOf = new Map(participants.map((participant) => [participant.track, participant]));
  const rows = recordings.flatMap((recording) =>
    recording.tracks.length ? recording.tracks.map((track) => rowOf.get(track)) : [{ recording }],
  );
  const columns = [
    { title: "Recording", key: ({ recording }) => recording.file, cell: nameCell },
    numberColumn("Face seen", ({ track }) => track && track.frames * track.frameSeconds, duration),
    ...summaryColumns(({ track }) => track?.summary),
    numberColumn("Episodes", ({ track }) => track?.episodes.length, String),
  ];
  byId("participants").append(table(columns, rows));
  for (const key of document.querySelectorAll(".key"))
    key.append(...labels.map((_, column) => swatch(column)));
  for (const [name, value] of report.provenance) {
    byId("provenance").append(element("dt", {}, name), element("dd", {}, value));
  }
}

showOverview();
showTimelines();
showMarkers();
