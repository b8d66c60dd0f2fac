// Every known track that plays in a long recording.

/** @import { Plays, RecordingSpan } from "../../../tests/api.js" */
/** @import { Match, View } from "../types.js" */
import { latest } from "../api.js";
import { fill, h, styled } from "../dom.js";
import { clock, count, dotted } from "../format.js";
import { colourOf } from "../map/plot.js";
import { button, fileButton, notice, panel, showOutcome } from "../parts/controls.js";
import { names, playButton, row, tile } from "../parts/track.js";
import { replies } from "../peers/reach.js";
import { pause, player } from "../player.js";
import { differences } from "../search/kinds.js";
import { fileQuery } from "../search/query.js";
import { hasPeers, onState } from "../state.js";
import { runJob, saveButton } from "./job.js";

/** @typedef {Match & {query_start: number, query_end: number}} Play */
/** @typedef {Omit<Plays, "matches"> & {matches: Play[]}} Tracklist */

/** @returns {View} */
export function tracklistTool() {
  const [results, fresh] = [h("div"), latest()];
  const recording = h("audio", { controls: true, ariaLabel: "The recording", onplay: pause });
  player.element.addEventListener("play", () => recording.pause());
  const advice =
    "Drop a DJ set, a broadcast or a tape transfer, and get each track of your library that plays in it.";
  const chooser = fileButton({ text: "Choose a recording", icon: "upload", look: "primary" }, scan);
  const withPeers = h("input", { type: "checkbox" });
  const scope = h("label", "check", withPeers, "Ask my peers about the rest");
  const withRepeats = h("input", { type: "checkbox" });
  const more = h("label", "check", withRepeats, "List what recurs");
  const start = h("div", "card", notice("tracklist", "What was played?", advice, chooser, scope, more));
  onState(() => {
    scope.hidden = !hasPeers();
  });

  /** @param {File} file */
  async function scan(file) {
    const [signal, { seconds }] = [fresh(), await fileQuery(file)];
    URL.revokeObjectURL(recording.src);
    Object.assign(recording, { src: URL.createObjectURL(file), hidden: !seconds });
    showOutcome(results, signal, "Sending…", async (show) => {
      const peers = withPeers.checked && hasPeers();
      const display = { label: `Listening to ${file.name}`, whole: seconds, cancel, show };
      /** @type {Tracklist} */
      const answer = await runJob(
        "POST",
        "scan",
        { body: file, query: { name: file.name, peers, repeats: withRepeats.checked }, signal },
        display,
      );
      const none = notice(
        "search",
        "No known track plays in it",
        answer.peers ? replies(answer.peers) : "Only the tracks of your library can be recognised.",
      );
      return [
        answer.matches.length || answer.repeats?.length ? sheet(file.name, seconds, answer, recording) : none,
      ];
    });
  }

  function cancel() {
    fresh();
    fill(results);
  }
  return { element: h("div", "stack tool", start, results), drop: scan };
}

/**
 * @param {string} name
 * @param {number} seconds 0 if it is not known.
 * @param {Tracklist} tracklist
 * @param {HTMLAudioElement} recording
 */
function sheet(name, seconds, { matches, unknown = [], repeats = [], peers, tracklists = {} }, recording) {
  const length = Math.max(seconds, ...matches.map((play) => play.query_end));
  /** @type {(from: number, to: number) => HTMLElement} */
  const times = (from, to) => {
    const face = {
      text: `${clock(from)} – ${clock(to)}`,
      label: `Hear the recording from ${clock(from)}`,
      look: "quiet number times",
    };
    return Object.assign(
      button(face, () => Object.assign(recording, { currentTime: from }).play()),
      { disabled: !seconds },
    );
  };
  /** @param {RecordingSpan} stretch */
  const unknownRow = ({ query_start, query_end }) => ({
    start: query_start,
    element: h(
      "li",
      "row unknown",
      h("span", "badge", "?"),
      h("div", "names muted", "Unknown"),
      times(query_start, query_end),
    ),
  });

  const rows = matches.map((play, at) => {
    const holder = play.peer && `held by ${play.peer}`;
    const extent = play.whole
      ? "whole"
      : play.heard !== undefined && `${Math.min(99, Math.round(100 * play.heard))}% heard`;
    const about = names(play, dotted(play.artist, differences(play, "played"), extent, holder));
    const when = times(play.query_start, play.query_end);
    const line = play.peer
      ? h("li", "row", tile(play), about, when)
      : row(playButton(play, play.start), about, when);
    return { start: play.query_start, element: styled(line, { colour: colourOf(at) }) };
  });
  const share = (/** @type {number} */ second) => `${(100 * second) / length}%`;
  const stripes = matches.map((play, at) =>
    styled(h("span"), { from: share(play.query_start), to: share(play.query_end), colour: colourOf(at) }),
  );
  const stem = name.replace(/\.\w+$/, "");
  const exports = h(
    "div",
    "actions",
    saveButton("CSV", `${stem}.csv`, tracklists.csv),
    saveButton("CUE sheet", `${stem}.cue`, tracklists.cue),
    saveButton("Audacity labels", `${stem}.txt`, tracklists.labels),
  );
  const inOrder = [...rows, ...unknown.map(unknownRow)].sort((a, b) => a.start - b.start);
  const recurring = repeats.map(({ occurrences }, at) => {
    const places = occurrences.map(({ query_start, query_end }) => times(query_start, query_end));
    return h(
      "li",
      "row",
      h("div", "names", h("strong", {}, `Repeat ${at + 1}`), h("div", "actions", ...places)),
    );
  });
  const list = h("ol", "plays", ...inOrder.map(({ element }) => element), ...recurring);
  return panel(
    `${count(matches.length, "play")} in ${name}`,
    exports,
    h("div", "stripes", ...stripes),
    recording,
    list,
    peers && h("p", "muted", replies(peers)),
  );
}
