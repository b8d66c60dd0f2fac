// Where a query is made: the microphone and the file button, or a bar with the present query.

/** @import { Kind } from "../types.js" */
/** @import { Query } from "./query.js" */
/** @import { Recording } from "./recorder.js" */
import { post } from "../api.js";
import { fill, h, styled } from "../dom.js";
import { clock, dotted, sentence } from "../format.js";
import { button, fileButton, notice } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { playButton } from "../parts/track.js";
import { pause } from "../player.js";
import { QUESTIONS } from "./kinds.js";
import { fileQuery } from "./query.js";
import { record } from "./recorder.js";
import { liveTrace } from "./trace.js";

/** While it listens for a recording, it tries what it has this often. */
const TRY_EVERY_MS = 750;
const FIRST_TRY_MS = 1200;

/** @param {(query: Query | undefined) => void} onQuery */
export function stage(onQuery) {
  const element = h("section", { ariaLabel: "Query" });
  /** @type {Recording | undefined} */
  let recording;
  const takeFile = async (/** @type {File} */ file) => onQuery(await fileQuery(file));
  const chooser = (look = "") => fileButton({ text: "Choose a file", icon: "upload", look }, takeFile);

  /**
   * @param {Kind} kind
   * @param {Query} [query]
   */
  function show(kind, query) {
    cancel();
    if (query) {
      element.className = "card query";
      const about = h(
        "span",
        "muted",
        dotted(query.track?.artist, query.seconds > 0 && clock(query.seconds)),
      );
      const actions = [
        button({ text: "Record", icon: "microphone" }, () => listen(kind)),
        chooser(),
        button({ icon: "close", label: "Clear the search", look: "quiet round" }, () => onQuery(undefined)),
      ];
      const picture = query.track ? playButton(query.track) : h("span", "badge", icon(kind));
      fill(
        element,
        picture,
        h("div", "names", h("strong", {}, query.name), about),
        h("div", "actions", ...actions),
      );
      return;
    }
    element.className = "card stage";
    fill(
      element,
      button({ icon: "microphone", label: "Record", look: "primary record" }, () => listen(kind)),
      h("h2", {}, QUESTIONS[kind].invitation),
      h("p", "muted", QUESTIONS[kind].advice),
      h("div", "actions", chooser(), h("span", "muted wide", "or drop one anywhere")),
    );
  }

  /** @param {Kind} kind */
  async function listen(kind) {
    pause();
    const started = await record().catch((error) => {
      const again = button({ text: "Try again", icon: "microphone", look: "primary" }, () => listen(kind));
      fill(element, notice("microphone", "The microphone is off", sentence(error), again, chooser()));
    });
    element.className = "card stage";
    if (!started) return;
    cancel();
    if (!element.isConnected) return started.stop();
    recording = started;
    const { recordSeconds } = QUESTIONS[kind];
    const stop = button(
      { icon: "stop", label: "Stop and search", look: "primary record live" },
      started.stop,
    );
    const time = h("p", "muted number", "0:00");
    const trace = liveTrace(started, recordSeconds, (level) => {
      styled(stop, { level });
      time.textContent = `${clock(started.seconds())} of ${clock(recordSeconds)} at most`;
      if (started.seconds() >= recordSeconds) started.stop();
    });
    fill(element, stop, h("h2", { role: "status" }, "Listening…"), time, trace);
    stop.focus();
    if (kind === "find") stopOnceFound(started);

    const audio = await started.finished;
    if (recording === started) onQuery({ name: "Your recording", seconds: started.seconds(), audio });
  }

  function cancel() {
    recording?.stop();
    recording = undefined;
  }
  return { element, show, takeFile };
}

/** @param {Recording} recording */
async function stopOnceFound(recording) {
  for (let wait = FIRST_TRY_MS; ; wait = TRY_EVERY_MS) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    if (recording.isOver()) return;
    // The search at the end reports any failure.
    const answer = await post("find", { body: recording.soFar(), query: { limit: 1 } }).catch(
      () => undefined,
    );
    if (answer?.matches.length) recording.stop();
  }
}
