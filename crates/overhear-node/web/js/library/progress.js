// How the indexing goes.

/** @import { Run } from "../types.js" */
import { request } from "../api.js";
import { h } from "../dom.js";
import { count, dotted, fileName, roughly, sentence } from "../format.js";
import { button } from "../parts/controls.js";
import { onState, refresh, state } from "../state.js";

export function indexingCard() {
  const [heading, detail] = [h("strong", { role: "status" }), h("span", "muted")];
  const bar = h("progress", { ariaLabel: "Indexing" });
  const stop = button({ text: "Stop" }, () => request("DELETE", "index").then(refresh));
  // What ended before the page was opened is no news.
  let dismissed = JSON.stringify(state.indexing?.finished);
  const close = button({ icon: "close", label: "Dismiss", look: "quiet round" }, () => {
    dismissed = JSON.stringify(state.indexing?.finished);
    element.hidden = true;
  });
  const top = h("div", "spread", h("div", "names", heading, detail), stop, close);
  const element = h("section", { className: "card indexing", ariaLabel: "Indexing" }, top, bar);

  onState(() => {
    const { running, finished, queued = 0 } = state.indexing ?? {};
    const run = running ?? finished;
    element.hidden = !run || (!running && JSON.stringify(finished) === dismissed);
    if (!run) return;
    [bar.hidden, stop.hidden, close.hidden] = [!running, !running, Boolean(running)];
    const what = run.paths.map(fileName).join(", ") || "the library";
    const verb = running
      ? "Indexing"
      : run.error
        ? "Could not index"
        : run.stopped
          ? "Stopped indexing"
          : "Indexed";
    if (heading.textContent !== `${verb} ${what}`) heading.textContent = `${verb} ${what}`;
    detail.textContent = running
      ? dotted(underWay(run), queued > 0 && `${queued} more to come`)
      : outcome(run);
    if (run.progress?.bytes) bar.value = run.progress.bytes_done / run.progress.bytes;
    else bar.removeAttribute("value");
  });
  return element;
}

/** @param {Run} run */
function underWay({ waiting, progress, seconds }) {
  if (waiting) return "Waiting for another overhear that is writing to this library";
  if (!progress) return "Looking for files";
  const left = (seconds * (progress.bytes - progress.bytes_done)) / progress.bytes_done;
  const files = `${progress.files_done.toLocaleString("en")} of ${count(progress.files, "file")}`;
  return dotted(files, seconds > 2 && Number.isFinite(left) && `about ${roughly(left)} left`);
}

/** @param {Run} run */
function outcome({ error, files, stopped }) {
  if (error) return sentence(error);
  const counts = Object.entries(files).map(([status, number]) => `${number.toLocaleString("en")} ${status}`);
  return dotted(...counts) || (stopped ? "Nothing was added" : "No music files were found there");
}
