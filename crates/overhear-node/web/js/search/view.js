// The search. Its address holds the question and any indexed track, so Back works.

/** @import { ContourPoint, Kind, Match, View } from "../types.js" */
/** @import { Query } from "./query.js" */
import { latest, post } from "../api.js";
import { fill, h, link } from "../dom.js";
import { count } from "../format.js";
import { emptyLibrary } from "../library/add-folder.js";
import { attempt, choice, notice, showOutcome, viewHeader } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { onLibraryChange, state } from "../state.js";
import { QUESTIONS } from "./kinds.js";
import { trackQuery } from "./query.js";
import { resultCard } from "./result.js";
import { stage } from "./stage.js";

const KINDS = /** @type {Kind[]} */ (Object.keys(QUESTIONS));

/** @returns {View} */
export function searchView() {
  /** @type {Kind} */
  let kind = "find";
  /** @type {Query | undefined} */
  let ownAudio;
  /** @type {Query | undefined} */
  let query;
  let isShown = false;
  const fresh = latest();
  const results = h("section", { ariaLabel: "Results" });
  const input = stage((audio) => {
    ownAudio = audio;
    location.hash = link("search", { kind });
    show(kind, audio);
  });
  const kinds = choice(
    "Question",
    KINDS.map((kind) => [kind, icon(kind), QUESTIONS[kind].name]),
    (kind) => location.replace(link("search", { kind, track: query?.track?.id ?? "" })),
    "segments kinds",
  );

  /**
   * @param {Kind} newKind
   * @param {Query | undefined} newQuery
   */
  function show(newKind, newQuery) {
    [kind, query, isShown] = [newKind, newQuery, true];
    kinds.set(kind);
    input.show(kind, query);
    const signal = fresh();
    if (newQuery) showOutcome(results, signal, "Searching…", () => search(newKind, newQuery, signal));
    else showEmptiness();
  }

  function showEmptiness() {
    if (!query) fill(results, state.status?.tracks === 0 && emptyLibrary());
  }
  onLibraryChange(showEmptiness);

  const header = viewHeader("Search by sound", "Record it, hum it, or drop a file.");
  return {
    element: h("div", "view narrow stack", header, kinds.element, input.element, results),
    drop: input.takeFile,
    leave: () => input.show(kind, query),
    enter(parameters) {
      const wanted = KINDS.find((kind) => kind === parameters.get("kind")) ?? "find";
      const id = parameters.get("track");
      const isSame = id ? `${query?.track?.id}` === id : query === ownAudio;
      if (isShown && isSame && wanted === kind) return;
      if (!isShown || !id) show(wanted, id ? undefined : ownAudio);
      if (id) attempt(async () => show(wanted, await trackQuery(id)));
    },
  };
}

/**
 * @param {Kind} kind
 * @param {Query} query
 * @param {AbortSignal} signal
 */
async function search(kind, { audio, track, seconds }, signal) {
  /** @type {{matches: Match[]}} */
  const { matches } = await post(kind, { body: audio, query: { track: track?.id }, signal });
  if (!matches.length) {
    return [state.status?.tracks ? notice("search", "No match", QUESTIONS[kind].noMatch) : emptyLibrary()];
  }
  const tracks = matches.map((match) => match.id).join();
  /** @type {{id: number, points: ContourPoint[]}[]} */
  const contours =
    kind === "hum" && audio ? await post("contours", { body: audio, query: { tracks }, signal }) : [];
  const card = (/** @type {Match} */ match) =>
    resultCard(kind, match, seconds, contours.find(({ id }) => id === match.id)?.points);
  const [sure, guesses] = [matches.filter((match) => !match.guess), matches.filter((match) => match.guess)];
  const summary = sure.length
    ? count(sure.length, "match", "matches")
    : `Nothing fits well. ${QUESTIONS[kind].noMatch}`;
  return [
    h("p", { className: "muted", role: "status" }, summary),
    sure.length > 0 && h("ol", "stack", ...sure.map(card)),
    guesses.length > 0 &&
      h(
        "details",
        { open: !sure.length },
        h("summary", {}, count(guesses.length, "guess", "guesses")),
        h("ol", "stack", ...guesses.map(card)),
      ),
  ];
}
