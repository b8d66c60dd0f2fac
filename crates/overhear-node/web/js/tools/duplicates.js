// The recordings that are stored more than once, and what one folder has that another lacks.

/** @import { View } from "../types.js" */
import { latest } from "../api.js";
import { fill, h } from "../dom.js";
import { button, field, notice, showOutcome } from "../parts/controls.js";
import { copiesReport, missingReport } from "./copies.js";
import { identifyButton } from "./identify.js";
import { runJob } from "./job.js";

/** @returns {View} */
export function duplicatesTool() {
  const [results, fresh, partial] = [h("div"), latest(), h("input", { type: "checkbox" })];
  const [within, keep, other] = ["~/Music/Old drive", "~/Music/Albums", "~/Music/Archive"].map(
    (placeholder) => h("input", { type: "text", placeholder }),
  );
  const advice = "The same recording under another codec, level or name. Nothing is ever deleted.";
  const go = button({ text: "Find duplicates", look: "primary" }, find);
  const start = notice(
    "copy",
    "What is stored twice?",
    advice,
    go,
    h("label", "check", partial, "Variants too"),
  );
  const fields = h(
    "div",
    "fields",
    field("Look only in this folder", within),
    field("List instead what it has, and this folder lacks", other),
    field("Prefer the copies in this folder", keep),
    field("Which of these files do I have?", identifyButton(results, fresh)),
  );
  const options = h("details", "card panel", h("summary", {}, "More options"), fields);

  function find() {
    const signal = fresh();
    const [folder, kept, missing_from] = [within, keep, other].map(({ value }) => value.trim() || undefined);
    const query = { partial: partial.checked, in: folder, keep: kept, missing_from, csv: true };
    showOutcome(results, signal, "Starting…", async (show) => {
      const display = { label: "Comparing the tracks", whole: 1, cancel, show };
      /** @type {import("../../../tests/api.js").Dupes} */
      const answer = await runJob("GET", "dupes", { query, signal }, display);
      return answer.missing ? missingReport(answer) : copiesReport(answer);
    });
  }

  function cancel() {
    fresh();
    fill(results);
  }
  return { element: h("div", "stack tool", h("div", "card", start), options, results) };
}
