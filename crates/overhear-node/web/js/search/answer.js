// Puts a query to the library or to the swarm, and shows the answer as it grows.

/** @import { Child } from "../dom.js" */
/** @import { Answer, ContourPoint, Kind, Match } from "../types.js" */
/** @import { Query } from "./query.js" */
import { lines, post } from "../api.js";
import { arrange, h, link } from "../dom.js";
import { count, dotted } from "../format.js";
import { emptyLibrary } from "../library/add-folder.js";
import { notice } from "../parts/controls.js";
import { cost, lastSearch, replies } from "../peers/reach.js";
import { state } from "../state.js";
import { QUESTIONS } from "./kinds.js";
import { resultCard } from "./result.js";

const TOO_SHORT = "The clip was too short to tell. Try one of five seconds or more.";
const NOT_ONE_VOICE =
  "This sounds like a full recording, not one voice. Ask “What is this” or “Other versions” instead.";

/**
 * @param {Kind} kind
 * @param {Query} query
 * @param {boolean} withPeers
 * @param {AbortSignal} signal
 * @param {(children: Child[]) => void} showSoFar
 */
export async function answer(kind, { audio, track, seconds }, withPeers, signal, showSoFar) {
  const [summary, sure, guesses, toggle] = [
    h("p", { role: "status" }),
    h("ol", "stack"),
    h("ol", "stack"),
    h("summary"),
  ];
  const details = h("details", {}, toggle, guesses);
  /** @type {Map<string, HTMLElement>} A card that is unchanged stays, and so keeps the focus. */
  const cards = new Map();
  /** @type {import("../../../tests/api.js").Contour[] | undefined} */
  let contours;

  /** @param {Match} match */
  function card(match) {
    const key = JSON.stringify(match);
    const points = contours?.find(({ id }) => id === match.id)?.points;
    const element = cards.get(key) ?? resultCard(kind, match, seconds, points);
    cards.set(key, element);
    return element;
  }

  /** @type {Child[]} */
  let children = [];
  const call = { body: audio, query: { track: track?.id }, signal };
  for await (const line of lines("POST", withPeers ? `peers/search/${kind}` : kind, call)) {
    const { matches, peers, too_short, not_one_voice, done = true } = /** @type {Answer} */ (line);
    const tracks = matches.flatMap((match) => match.id ?? []).join();
    // The first line has every local match.
    if (kind === "hum" && audio && tracks)
      contours ??= await post("contours", { body: audio, query: { tracks }, signal });
    lastSearch.reach = peers ?? lastSearch.reach;

    arrange(sure, matches.filter((match) => !match.guess).map(card));
    arrange(guesses, matches.filter((match) => match.guess).map(card));
    const [found, guessed] = [sure.childElementCount, guesses.childElementCount];
    toggle.textContent = count(guessed, "guess", "guesses");
    details.open ||= done && !found;
    const advice = not_one_voice ? NOT_ONE_VOICE : too_short ? TOO_SHORT : QUESTIONS[kind].noMatch;
    const tally =
      found > 0
        ? count(found, "match", "matches")
        : done
          ? guessed > 0 && `Nothing fits well. ${advice}`
          : "Asking peers…";
    summary.className = done ? "muted" : "muted working";
    summary.replaceChildren(dotted(tally, peers && replies(peers)));
    if (peers && done) summary.append(" · ", h("a", { href: link("peers") }, cost(peers)));

    const nothing = withPeers || state.status?.tracks ? notice("search", "No match", advice) : emptyLibrary();
    children = [
      summary.hasChildNodes() && summary,
      found > 0 && sure,
      guessed > 0 && details,
      done && !matches.length && nothing,
    ];
    showSoFar(children);
  }
  return children;
}
