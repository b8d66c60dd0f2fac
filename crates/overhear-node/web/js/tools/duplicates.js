// The recordings that are stored more than once.

/** @import { Track, View } from "../types.js" */
import { latest } from "../api.js";
import { fill, h } from "../dom.js";
import { clock, codecName, count, dotted, size } from "../format.js";
import { button, notice, showOutcome } from "../parts/controls.js";
import { names, playButton, row } from "../parts/track.js";
import { runJob } from "./job.js";

const GROUPS_AT_ONCE = 50;

/** @typedef {import("../../../tests/api.js").DuplicateGroup} Group */

/** @returns {View} */
export function duplicatesTool() {
  const [results, fresh, partial] = [h("div"), latest(), h("input", { type: "checkbox" })];
  const advice = "The same recording under another codec, level or name. Nothing is ever deleted.";
  const go = button({ text: "Find duplicates", look: "primary" }, find);
  const start = notice(
    "copy",
    "What is stored twice?",
    advice,
    go,
    h("label", "check", partial, "Excerpts and edits too"),
  );

  function find() {
    const signal = fresh();
    showOutcome(results, signal, "Starting…", async (show) => {
      const display = { label: "Comparing the tracks", whole: 1, cancel, show };
      /** @type {import("../../../tests/api.js").DupesAnswer} */
      const { groups } = await runJob(
        "GET",
        "dupes",
        { query: { partial: partial.checked }, signal },
        display,
      );
      return groups.length
        ? report(groups)
        : [notice("check", "No duplicates", "Each recording is stored once.")];
    });
  }

  function cancel() {
    fresh();
    fill(results);
  }
  return { element: h("div", "stack tool", h("div", "card", start), results) };
}

/** @param {Group[]} groups */
function report(groups) {
  const spare = groups.reduce((sum, group) => sum + group.spare_bytes, 0);
  const summary = `${count(groups.length, "recording")} with copies, which take ${size(spare)}`;
  const [list, more] = [h("ol", "stack"), button({ text: "Show more" }, extend)];
  function extend() {
    const next = groups.slice(list.childElementCount).slice(0, GROUPS_AT_ONCE);
    list.append(...next.map(({ tracks }) => h("li", "card copies", h("ol", {}, ...tracks.map(copyRow)))));
    more.hidden = list.childElementCount === groups.length;
  }
  extend();
  return [h("p", { className: "muted", role: "status" }, summary), list, more];
}

/**
 * @param {Group["tracks"][number]} track
 * @param {number} rank
 */
function copyRow(track, rank) {
  return row(
    playButton(track),
    names(track, track.path),
    rank === 0 ? h("span", "pill good", "Best") : track.partial && h("span", "pill", "Part"),
    h("span", "muted number facts", dotted(codecName(track), clock(track.duration), size(track.bytes))),
  );
}
