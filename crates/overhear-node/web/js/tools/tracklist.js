// Every known track that plays in a long recording.

/** @import { Match, Reach, View } from "../types.js" */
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

/** A shorter gap between two plays is a transition, and gets no row. */
const UNKNOWN_SECONDS = 15;

/** @typedef {Match & {query_start: number, query_end: number}} Play */
/** @typedef {{matches: Play[], peers?: Reach, tracklists: {csv: string, cue: string, labels: string}}} Tracklist */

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
  const start = h("div", "card", notice("tracklist", "What was played?", advice, chooser, scope));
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
        { body: file, query: { name: file.name, peers }, signal },
        display,
      );
      const none = notice(
        "search",
        "No known track plays in it",
        answer.peers ? replies(answer.peers) : "Only the tracks of your library can be recognised.",
      );
      return [answer.matches.length ? sheet(file.name, seconds, answer, recording) : none];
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
function sheet(name, seconds, { matches, peers, tracklists }, recording) {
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
  /** @type {(from: number, to: number) => HTMLElement | false} */
  const unknown = (from, to) =>
    to - from >= UNKNOWN_SECONDS &&
    h("li", "row unknown", h("span", "badge", "?"), h("div", "names muted", "Unknown"), times(from, to));

  let heard = 0;
  const rows = matches.flatMap((play, at) => {
    const gap = unknown(heard, play.query_start);
    heard = Math.max(heard, play.query_end);
    const holder = play.peer && `held by ${play.peer}`;
    const about = names(play, dotted(play.artist, differences(play, "played"), holder));
    const when = times(play.query_start, play.query_end);
    const line = play.peer
      ? h("li", "row", tile(play), about, when)
      : row(playButton(play, play.start), about, when);
    return [gap, styled(line, { colour: colourOf(at) })];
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
  const list = h("ol", "plays", ...rows, unknown(heard, length));
  return panel(
    `${count(matches.length, "play")} in ${name}`,
    exports,
    h("div", "stripes", ...stripes),
    recording,
    list,
    peers && h("p", "muted", replies(peers)),
  );
}
