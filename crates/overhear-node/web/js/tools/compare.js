// The stretches that two files share.

/** @import { View } from "../types.js" */
import { latest, post } from "../api.js";
import { fill, h, styled, svg } from "../dom.js";
import { clock, count, dotted, place } from "../format.js";
import { colourOf } from "../map/plot.js";
import { fileButton, notice, panel, showOutcome } from "../parts/controls.js";
import { differences } from "../search/kinds.js";

/** @typedef {import("../../../tests/api.js").Stretch} Stretch */
/** @typedef {import("../../../tests/api.js").Comparison} Comparison */

/** @returns {View} */
export function compareTool() {
  const [results, fresh] = [h("div"), latest()];
  /** @type {(File | undefined)[]} */
  const files = [undefined, undefined];
  const choosers = ["first", "second"].map((which, at) =>
    fileButton({ text: `Choose the ${which} file`, icon: "upload" }, (file) => take(file, at)),
  );

  /**
   * @param {File} file
   * @param {number} at
   */
  function take(file, at = files[0] ? 1 : 0) {
    files[at] = file;
    fill(/** @type {Element} */ (choosers[at].querySelector("span")), file.name);
    const [a, b] = files;
    if (!a || !b) return;
    const [body, signal] = [new FormData(), fresh()];
    body.set("a", a);
    body.set("b", b);
    showOutcome(results, signal, "Comparing…", async () => {
      /** @type {Comparison} */
      const comparison = await post("compare", { body, signal });
      const none = notice("search", "They share nothing", "No stretch of the one recording is in the other.");
      return [comparison.stretches.length ? report(a.name, b.name, comparison) : none];
    });
  }
  const advice =
    "An edit against its original, a sample against its source. Neither has to be in the library.";
  const start = h("div", "card", notice("compare", "What do two files share?", advice, ...choosers));
  return { element: h("div", "stack tool", start, results), drop: take };
}

/**
 * @param {string} a
 * @param {string} b
 * @param {Comparison} comparison
 */
function report(a, b, { a_duration, b_duration, stretches }) {
  const ribbon = (/** @type {Stretch} */ { a_start, a_end, b_start, b_end }, /** @type {number} */ at) => {
    const d = `M${a_start} 0V8C${a_start} 50 ${b_start} 50 ${b_start} 92V100H${b_end}V92C${b_end} 50 ${a_end} 50 ${a_end} 8V0z`;
    return svg("path", { d, fill: colourOf(at) });
  };
  const picture = svg(
    "svg",
    {
      class: "ribbons",
      viewBox: `0 0 ${Math.max(a_duration, b_duration)} 100`,
      preserveAspectRatio: "none",
      "aria-hidden": "true",
    },
    svg("rect", { width: a_duration, height: 8 }),
    svg("rect", { width: b_duration, height: 8, y: 92 }),
    ...stretches.map(ribbon),
  );
  const line = (/** @type {Stretch} */ stretch, /** @type {number} */ at) => {
    const { a_start, a_end, b_start, b_end, offset, level } = stretch;
    const places = `${clock(a_start)} – ${clock(a_end)} of the first is ${clock(b_start)} – ${clock(b_end)} of the second`;
    const change = dotted(
      `Offset ${offset.toFixed(2)} s`,
      differences(stretch, "the first is"),
      Math.abs(level) >= 1 && `${Math.abs(level)} dB ${level > 0 ? "louder" : "quieter"}`,
      ...stretch.differences.map(place),
    );
    return styled(h("li", "row", h("div", "names", h("strong", {}, places), h("span", "muted", change))), {
      colour: colourOf(at),
    });
  };
  /** @type {(name: string, seconds: number) => HTMLElement} */
  const caption = (name, seconds) => h("div", "names", h("span", "muted", dotted(name, clock(seconds))));
  const heading = count(stretches.length, "shared stretch", "shared stretches");
  return panel(
    heading,
    undefined,
    caption(a, a_duration),
    picture,
    caption(b, b_duration),
    h("ol", "plays", ...stretches.map(line)),
  );
}
