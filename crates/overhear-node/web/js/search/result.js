// One match, as a card.

/** @import { ContourPoint, Kind, Match } from "../types.js" */
import { get } from "../api.js";
import { h, link } from "../dom.js";
import { clock, count, dotted } from "../format.js";
import { button, linkButton } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { download, moreLike, names, playButton, tile } from "../parts/track.js";
import { timeline, waveform } from "../parts/waveform.js";
import { contour } from "./contour.js";
import { differences, verdict } from "./kinds.js";

/**
 * @param {Kind} kind
 * @param {Match} match
 * @param {number} querySeconds 0 if it is not known.
 * @param {ContourPoint[]} [points]
 */
export function resultCard(kind, match, querySeconds, points = []) {
  const { start, tempo = 1 } = match;
  const { words, isWeak } = verdict(kind, match);
  const end = points.at(-1)?.track_second ?? (start ?? 0) + querySeconds * tempo;
  /** @type {[number, number] | undefined} */
  const marked = start === undefined ? undefined : [start, end];
  const facts = differences(match) || dotted(match.genre, clock(match.duration));
  return h(
    "li",
    "card result",
    match.peer ? tile(match) : playButton(match, start),
    names(match),
    h(
      "span",
      { className: isWeak ? "pill" : "pill good", title: `Score ${match.score.toFixed(2)} of 1` },
      words,
    ),
    match.peer ? marked && timeline(match, marked) : waveform(match, marked),
    points.some((point) => point.written) && contour(points),
    h(
      "div",
      "spread foot",
      h("span", "muted", facts),
      h("div", "actions", holders(match), ...actions(match)),
    ),
  );
}

/** @param {Match} match */
function holders({ holders = [], peer }) {
  const all = holders.map((holder) => holder.peer).join(", ");
  const text = `${peer ? "Held by" : "Also held by"} ${holders.length > 3 ? count(holders.length, "peer") : all}`;
  return all && h("span", { className: "holders muted", title: all }, icon("peers"), h("span", {}, text));
}

/** @param {Match} match */
function actions(match) {
  if (match.peer)
    return [
      match.get && button({ text: "Download", icon: "download", look: "quiet" }, () => fetchFromPeer(match)),
    ];
  const onward = [
    moreLike(match, true),
    linkButton(
      { text: "Versions", icon: "versions", look: "quiet" },
      link("search", { kind: "versions", track: match.id }),
    ),
    linkButton({ text: "Playlist", icon: "playlist", look: "quiet wide" }, link("tools", { seed: match.id })),
  ];
  return [...(match.codec === "midi" ? [] : onward), !match.offline && download(match)];
}

/**
 * Asks first, because a browser gives no reason for a download that fails.
 * @param {Match} match
 */
async function fetchFromPeer(match) {
  const path = `peers/files/${encodeURIComponent(match.get ?? "")}`;
  await get(path);
  h("a", { href: `/api/${path}/content`, download: "" }).click();
}
