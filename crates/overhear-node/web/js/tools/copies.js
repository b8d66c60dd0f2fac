// Shows the answer of `dupes`.

/** @import { Dupes, Duplicate, DuplicateGroup, Flaw, FolderCopy, Missing } from "../../../tests/api.js" */
import { h } from "../dom.js";
import { clock, codecName, count, dotted, fileName, place, size } from "../format.js";
import { button, notice } from "../parts/controls.js";
import { names, playButton, row } from "../parts/track.js";
import { saveButton } from "./job.js";

const FINDINGS_AT_ONCE = 50;
const SHOWN_DIFFERENCES = 4;

/** @param {Flaw} flaw */
const words = (flaw) => (flaw === "equal" ? "as good" : flaw.replaceAll("_", " "));

/** @param {Dupes} answer */
export function copiesReport({ groups, folders, csv = "" }) {
  if (!groups.length) return [notice("check", "No duplicates", "Each recording is stored once.")];
  const spare = groups.reduce((sum, group) => sum + group.spare_bytes, 0);
  const inFolders = new Set(folders.flatMap((folder) => folder.tracks));
  const rest = groups
    .map((group) => ({ ...group, tracks: group.tracks.filter(({ id = 0 }) => !inFolders.has(id)) }))
    .filter(({ tracks }) => tracks.length > 1);
  const findings = [...folders.map((it) => () => folderCard(it)), ...rest.map((it) => () => groupCard(it))];
  const summary = `${count(groups.length, "recording")} with copies; ${size(spare)} is spare`;
  return [heading(summary, "duplicates.csv", csv), ...paged(findings)];
}

/** @param {Dupes} answer */
export function missingReport({ missing = [], other_files = 0, csv = "" }) {
  const others = other_files > 0 && `not compared: ${count(other_files, "other file")}, such as covers`;
  if (!missing.length)
    return [notice("check", "No music is missing", dotted("Each track has a copy that is as good", others))];
  const summary = dotted(`${count(missing.length, "item")} that the other folder does not replace`, others);
  return [heading(summary, "missing.csv", csv), ...paged(missing.map((item) => () => missingCard(item)))];
}

/** @type {(summary: string, name: string, csv: string) => HTMLElement} */
const heading = (summary, name, csv) =>
  h("div", "spread", h("p", { className: "muted", role: "status" }, summary), saveButton("CSV", name, csv));

/** @param {(() => HTMLElement)[]} cards */
function paged(cards) {
  const [list, more] = [h("ol", "stack"), button({ text: "Show more" }, extend)];
  function extend() {
    const next = cards.slice(list.childElementCount).slice(0, FINDINGS_AT_ONCE);
    list.append(...next.map((card) => card()));
    more.hidden = list.childElementCount === cards.length;
  }
  extend();
  return [list, more];
}

/** @type {(why: string, ...rows: HTMLElement[]) => HTMLElement} */
const card = (why, ...rows) => h("li", "card copies", h("ol", {}, ...rows), h("p", "muted", why));

/** @type {(path: string, ...cells: import("../dom.js").Child[]) => HTMLElement} */
const pathRow = (path, ...cells) =>
  h("li", "row", h("div", "names", h("strong", {}, fileName(path)), h("span", "muted", path)), ...cells);

/** @param {FolderCopy} folder */
function folderCard({ best, copy, tracks, flaw, spare_bytes }) {
  const facts = dotted(words(flaw), `${size(spare_bytes)} spare`);
  return card(
    `All ${count(tracks.length, "track")} of the second are copies.`,
    pathRow(best.path, h("span", "pill good", "Best")),
    pathRow(copy.path, h("span", "pill", "Copy"), h("span", "muted number facts", facts)),
  );
}

/** @param {DuplicateGroup} group */
const groupCard = ({ tracks, why }) => card(`Why the first is first: ${why}.`, ...tracks.map(copyRow));

/**
 * @param {Duplicate} track
 * @param {number} rank
 */
function copyRow(track, rank) {
  const role = rank === 0 ? "Best" : track.partial ? "Variant" : track.spare ? "Spare" : "Copy";
  return row(
    playButton(track),
    names(track, dotted(track.path, track.flaw && words(track.flaw), variantWords(track))),
    h("span", rank === 0 ? "pill good" : "pill", role),
    h("span", "muted number facts", dotted(codecName(track), clock(track.duration), size(track.bytes))),
  );
}

/** @param {Missing} item */
function missingCard(item) {
  const { path, why, track, other } = item;
  const first = track ? row(playButton(track), names(track, path)) : pathRow(path);
  const second = other ? [row(playButton(other), names(other, other.path), h("span", "pill", "There"))] : [];
  return card(dotted(`It ${why}`, variantWords(item)), first, ...second);
}

/** @param {Duplicate | Missing} item */
function variantWords({ variant, tempo, differences = [] }) {
  const more = differences.length - SHOWN_DIFFERENCES;
  return dotted(
    variant,
    tempo && `${Math.abs(100 * (tempo - 1)).toFixed(1)}% ${tempo > 1 ? "faster" : "slower"}`,
    ...differences.slice(0, SHOWN_DIFFERENCES).map(place),
    more > 0 && `and ${more} more`,
  );
}
