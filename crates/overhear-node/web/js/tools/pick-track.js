// Choosing a track of the library by its words.

/** @import { Track } from "../types.js" */
import { get, latest } from "../api.js";
import { fill, h } from "../dom.js";
import { attempt, openDialog } from "../parts/controls.js";
import { cover, names } from "../parts/track.js";

/**
 * @param {string} heading
 * @param {(track: Track) => void} onPick
 */
export function pickTrack(heading, onPick) {
  const input = h("input", {
    type: "search",
    maxLength: 60,
    ariaLabel: "Words",
    placeholder: "Title, artist, album or path",
  });
  const [list, fresh] = [h("div", { className: "folders", role: "group", ariaLabel: "Tracks" }), latest()];
  /** @param {Track} track */
  function option(track) {
    const onclick = () => {
      dialog.close();
      onPick(track);
    };
    return h("button", { className: "row option", type: "button", onclick }, cover(track), names(track));
  }
  async function search() {
    /** @type {import("../../../tests/api.js").Page} */
    const { tracks } = await get("tracks", { query: { text: input.value, limit: 30 }, signal: fresh() });
    const recordings = tracks.filter((track) => track.codec !== "midi");
    fill(
      list,
      ...recordings.map(option),
      !recordings.length && h("p", "muted notice", "No recording has those words."),
    );
  }
  input.oninput = () => attempt(search);
  const dialog = openDialog(heading, h("div", "stack", input, list));
  input.focus();
  attempt(search);
}
