// Which of a folder's files are in the library.

/** @import { Answer } from "../types.js" */
import { ApiError, post } from "../api.js";
import { h } from "../dom.js";
import { count, sentence } from "../format.js";
import { button, showOutcome } from "../parts/controls.js";
import { names, playButton, row } from "../parts/track.js";

/** The status of a query that cannot be used. */
const UNPROCESSABLE = 422;

/**
 * @param {HTMLElement} results
 * @param {() => AbortSignal} fresh
 */
export function identifyButton(results, fresh) {
  const input = h("input", { type: "file", hidden: true, webkitdirectory: true });
  input.onchange = () => {
    const [files, signal] = [[...(input.files ?? [])], fresh()];
    input.value = "";
    files.sort((a, b) => a.webkitRelativePath.localeCompare(b.webkitRelativePath));
    showOutcome(results, signal, "Searching…", async (show) => {
      const [summary, list] = [h("p", { className: "muted", role: "status" }), h("ol", "card copies")];
      let known = 0;
      for (const [done, file] of files.entries()) {
        const { element, isKnown } = await identify(file, signal);
        known += Number(isKnown);
        list.append(element);
        summary.textContent = `You have ${known} of ${count(done + 1, "file")}`;
        if (done === 0) show([summary, list]);
      }
      return [summary, list];
    });
  };
  return h(
    "span",
    {},
    button({ text: "Choose a folder", icon: "upload" }, () => input.click()),
    input,
  );
}

/**
 * @param {File} file
 * @param {AbortSignal} signal
 */
async function identify(file, signal) {
  const name = file.webkitRelativePath;
  const unknown = (/** @type {string} */ why) => ({
    element: h("li", "row", h("div", "names", h("strong", {}, name), h("span", "muted", why))),
    isKnown: false,
  });
  try {
    /** @type {Answer} */
    const { matches } = await post("find", { body: file, query: { limit: 1 }, signal });
    if (!matches.length) return unknown("No match");
    return { element: row(playButton(matches[0]), names(matches[0], `is ${name}`)), isKnown: true };
  } catch (error) {
    if (error instanceof ApiError && error.status === UNPROCESSABLE) return unknown(sentence(error));
    throw error;
  }
}
