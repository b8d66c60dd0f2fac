// The level and the pitch of a recording, drawn as it is made.

/** @import { Recording } from "./recorder.js" */
import { blank, h } from "../dom.js";

const STEP_MS = 40;
const PIXELS_A_BAR = 6;
const LEAST_SEMITONES = 16;
/** A larger leap is drawn as a new note, and not as a slide. */
const MAX_SLIDE = 2.5;

/**
 * @param {Recording} recording
 * @param {number} wholeSeconds How much time fits across.
 * @param {(level: number) => void} onStep
 */
export function liveTrace(recording, wholeSeconds, onStep) {
  const canvas = h("canvas", {
    className: "trace",
    role: "img",
    ariaLabel: "The level and pitch of the recording",
  });
  /** @type {{share: number, level: number, key?: number}[]} */
  const moments = [];
  const timer = setInterval(() => {
    const moment = { share: recording.seconds() / wholeSeconds, ...recording.measure() };
    moments.push(moment);
    onStep(moment.level);
    draw();
  }, STEP_MS);
  recording.finished.then(() => clearInterval(timer));

  function draw() {
    const { context, width, height } = blank(canvas);
    const { color, borderColor } = getComputedStyle(canvas);
    const levels = new Float32Array(Math.floor(width / PIXELS_A_BAR));
    for (const { share, level } of moments) {
      const at = Math.floor(share * levels.length);
      levels[at] = Math.max(levels[at], level);
    }
    Object.assign(context, { lineCap: "round", lineJoin: "round", lineWidth: 3, strokeStyle: borderColor });
    context.beginPath();
    levels.forEach((level, at) => {
      const half = 0.1 + 0.47 * height * level ** 2;
      context.moveTo((at + 0.5) * PIXELS_A_BAR, height / 2 - half);
      context.lineTo((at + 0.5) * PIXELS_A_BAR, height / 2 + half);
    });
    context.stroke();

    // A stray pitch must not squeeze the tune.
    const keys = moments.flatMap(({ key }) => key ?? []).sort((a, b) => a - b);
    const [low, high] = [0.05, 0.95].map((share) => keys[Math.floor(share * keys.length)]);
    const range = Math.max(LEAST_SEMITONES, high - low + 6);
    context.strokeStyle = color;
    context.beginPath();
    moments.forEach(({ share, key }, at) => {
      if (key === undefined) return;
      const [x, y] = [share * width, height * (0.5 - (key - (low + high) / 2) / range)];
      if (Math.abs(key - (moments[at - 1]?.key ?? Infinity)) < MAX_SLIDE) context.lineTo(x, y);
      else context.moveTo(x, y);
    });
    context.stroke();
  }
  return canvas;
}
