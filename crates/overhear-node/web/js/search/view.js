// The search. Its address holds the question and any indexed track, so Back works.

/** @import { Kind, View } from "../types.js" */
/** @import { Query } from "./query.js" */
import { latest } from "../api.js";
import { fill, h, link } from "../dom.js";
import { emptyLibrary } from "../library/add-folder.js";
import { attempt, choice, showOutcome, viewHeader } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { hasPeers, onLibraryChange, onState, state } from "../state.js";
import { answer } from "./answer.js";
import { QUESTIONS } from "./kinds.js";
import { trackQuery } from "./query.js";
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
  let [isShown, withPeers] = [false, false];
  const fresh = latest();
  const results = h("section", { ariaLabel: "Results" });
  const firstStep = h("div", "card first-step", emptyLibrary());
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

  const scope = choice(
    "Where to search",
    [
      ["library", "This library"],
      ["peers", "With peers"],
    ],
    (where) => {
      withPeers = where === "peers";
      show(kind, query);
    },
    "segments scope",
  );
  onState(() => {
    scope.element.hidden = !hasPeers();
  });

  /**
   * @param {Kind} newKind
   * @param {Query | undefined} newQuery
   */
  function show(newKind, newQuery) {
    [kind, query, isShown] = [newKind, newQuery, true];
    kinds.set(kind);
    input.show(kind, query);
    const signal = fresh();
    showEmptiness();
    if (!newQuery) return fill(results);
    const asksPeers = withPeers && !scope.element.hidden;
    showOutcome(results, signal, "Searching…", (soFar) =>
      answer(newKind, newQuery, asksPeers, signal, soFar),
    );
  }

  function showEmptiness() {
    firstStep.hidden = Boolean(query || withPeers || state.status?.tracks);
  }
  onLibraryChange(showEmptiness);

  const header = viewHeader("Search by sound", "Record it, hum it, or drop a file.", scope.element);
  return {
    element: h("div", "view narrow stack", header, firstStep, kinds.element, input.element, results),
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
