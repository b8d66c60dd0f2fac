// Which peers a search reached, and what it cost.

/** @import { Reach } from "../types.js" */
import { h } from "../dom.js";
import { count, dotted, size } from "../format.js";

/** @type {{reach?: Reach}} */
export const lastSearch = {};

/** @param {Reach} reach */
export const replies = ({ replied, members }) => `${replied} of ${count(members, "peer")} answered`;

/** @param {Reach} reach */
export function cost({ bytes, messages, seconds }) {
  const time = seconds < 1 ? `${Math.round(1000 * seconds)} ms` : `${seconds.toFixed(1)} s`;
  return dotted(`${size(bytes)} in ${count(messages, "message")}`, time);
}

/** @param {Reach} reach */
export function reachList({ reached = [], missing = [] }) {
  /** @type {(peer: string, outcome: string, look: string) => HTMLElement} */
  const line = (peer, outcome, look) =>
    h(
      "li",
      "row slim",
      h("span", `dot ${look}`),
      h("div", "names", h("strong", {}, peer)),
      h("span", "muted", outcome),
    );
  return h(
    "ul",
    {},
    ...reached.map(({ peer }) => line(peer, "answered", "good")),
    ...missing.map(({ peer, reason = "" }) => line(peer, reason, "")),
  );
}
