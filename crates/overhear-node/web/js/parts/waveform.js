// A track's level over time, which shows and sets where it plays.

/** @import { Track } from "../types.js" */
import { get } from "../api.js";
import { fill, h, styled, svg } from "../dom.js";
import { clock, title } from "../format.js";
import { follow, play, player } from "../player.js";

const PIXELS_A_BAR = 4;
const KEY_SECONDS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5, PageDown: -30, PageUp: 30 };

/**
 * @param {Track} track
 * @param {[from: number, to: number]} [marked] Seconds.
 */
export function waveform(track, marked = undefined) {
  const element = h("div", {
    className: "waveform",
    role: "slider",
    tabIndex: 0,
    ariaLabel: `Position in ${title(track)}`,
    ariaValueMin: "0",
    ariaValueMax: `${Math.round(track.duration)}`,
  });
  const isLoaded = () => player.track?.id === track.id;
  const second = () => (isLoaded() ? player.second : Math.max(0, marked?.[0] ?? 0));
  if (marked) mark(element, track, marked);

  follow(element, () => {
    styled(element, { played: share(track, isLoaded() ? player.second : 0) }).classList.toggle(
      "loaded",
      isLoaded(),
    );
    Object.assign(element, { ariaValueNow: `${Math.round(second())}`, ariaValueText: clock(second()) });
  });
  element.onclick = (event) => {
    const { left, width } = element.getBoundingClientRect();
    play(track, ((event.clientX - left) / width) * track.duration);
  };
  element.onkeydown = (event) => {
    const steps = new Map(Object.entries({ ...KEY_SECONDS, Enter: 0, Home: -Infinity }));
    const step = steps.get(event.key);
    if (step === undefined) return;
    event.preventDefault();
    play(track, Math.min(track.duration, second() + step));
  };

  const observer = new ResizeObserver(async () => {
    if (!element.clientWidth) return;
    observer.disconnect();
    const parts = Math.ceil(element.clientWidth / PIXELS_A_BAR);
    /** @type {import("../../../tests/api.js").Waveform} */
    const { levels } = await get(`tracks/${track.id}/waveform`, { query: { parts } }).catch(() => ({
      levels: Array(parts).fill(0),
    }));
    fill(element, ...["all", "match", "played"].map((layer) => bars(layer, levels)));
  });
  observer.observe(element);
  return element;
}

/**
 * Where a stretch lies in a track whose sound is not at hand.
 * @param {{duration: number}} track
 * @param {[from: number, to: number]} marked
 */
export const timeline = (track, marked) => mark(h("div", "timeline"), track, marked);

/**
 * @param {HTMLElement} element
 * @param {{duration: number}} track
 * @param {[from: number, to: number]} marked
 */
function mark(element, track, [from, to]) {
  element.classList.add("marked");
  return styled(element, { from: share(track, from), to: share(track, to) });
}

/** @type {(track: {duration: number}, second: number) => string} */
const share = ({ duration }, second) => `${100 * Math.min(1, Math.max(0, second / duration))}%`;

/**
 * @param {string} layer
 * @param {number[]} levels
 */
function bars(layer, levels) {
  const loudest = Math.max(1, ...levels);
  const bar = (/** @type {number} */ level, /** @type {number} */ at) => {
    const half = Math.max(2, 48 * (level / loudest) ** 0.9).toFixed(1);
    return `M${at + 0.5} -${half}V${half}`;
  };
  const frame = {
    class: layer,
    viewBox: `0 -50 ${levels.length} 100`,
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  };
  return svg("svg", frame, svg("path", { d: levels.map(bar).join("") }));
}
