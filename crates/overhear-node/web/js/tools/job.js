// What the tools share: progress, and saving a result.

/** @import { Call } from "../api.js" */
/** @import { Child } from "../dom.js" */
import { lines } from "../api.js";
import { h } from "../dom.js";
import { button } from "../parts/controls.js";

/**
 * Runs a long job behind a progress bar, and gives its last line.
 * @template Result
 * @param {string} method
 * @param {string} path
 * @param {Call} call
 * @param {{label: string, whole: number, cancel: () => void, show: (children: Child[]) => void}} display
 * @returns {Promise<Result>}
 */
export async function runJob(method, path, call, { label, whole, cancel, show }) {
  const bar = h("progress", { ariaLabel: label });
  const top = h("div", "spread", h("strong", { role: "status" }, label), button({ text: "Cancel" }, cancel));
  show([h("div", "card indexing", top, bar)]);
  for await (const line of lines(method, path, { ...call, query: { ...call.query, progress: true } })) {
    const { progress } = /** @type {{progress?: number}} */ (line);
    if (progress === undefined) return /** @type {Result} */ (line);
    if (whole) bar.value = progress / whole;
  }
  throw new Error("the server stopped before the end");
}

/**
 * @param {string} text
 * @param {string} name
 * @param {string} content
 */
export function saveButton(text, name, content) {
  return button({ text, icon: "download" }, () => {
    const href = URL.createObjectURL(new Blob([content]));
    h("a", { href, download: name }).click();
    setTimeout(URL.revokeObjectURL, 60_000, href);
  });
}
