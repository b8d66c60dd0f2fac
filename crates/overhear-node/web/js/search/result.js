// One match, as a card.

/** @import { ContourPoint, Kind, Match } from "../types.js" */
import { h, link } from "../dom.js";
import { clock, dotted } from "../format.js";
import { linkButton } from "../parts/controls.js";
import { download, moreLike, names, playButton } from "../parts/track.js";
import { waveform } from "../parts/waveform.js";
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
  const { words, isWeak } = verdict(kind, match.score);
  const end = points.at(-1)?.track_second ?? (start ?? 0) + querySeconds * tempo;
  const others = link("search", { kind: "versions", track: match.id });
  const facts = differences(match) || dotted(match.genre, clock(match.duration));
  const actions = [
    moreLike(match, true),
    match.codec !== "midi" && linkButton({ text: "Versions", icon: "versions", look: "quiet" }, others),
    !match.offline && download(match),
  ];
  return h(
    "li",
    "card result",
    playButton(match, start),
    names(match),
    h(
      "span",
      { className: isWeak ? "pill" : "pill good", title: `Score ${match.score.toFixed(2)} of 1` },
      words,
    ),
    waveform(match, start === undefined ? undefined : [start, end]),
    points.some((point) => point.written) && contour(points),
    h("div", "spread foot", h("span", "muted", facts), h("div", "actions", ...actions)),
  );
}
