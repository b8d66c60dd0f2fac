// Numbers and tracks in words.

/** @import { Track } from "./types.js" */

/** @param {number} seconds */
export function clock(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (/** @type {number} */ number) => `${number}`.padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/**
 * @param {number} number
 * @param {string} thing
 */
export function count(number, thing, things = `${thing}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? thing : things}`;
}

/** @param {number} seconds */
export function roughly(seconds) {
  if (seconds < 90) return count(Math.round(seconds), "second");
  if (seconds < 90 * 60) return count(Math.round(seconds / 60), "minute");
  if (seconds < 72 * 3600) return count(Math.round(seconds / 3600), "hour");
  return count(Math.round(seconds / 86400), "day");
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  const value = bytes / 1000 ** power;
  return `${value.toFixed(power && value < 10 ? 1 : 0)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {string} path */
export const fileName = (path) => path.split(/[/\\]/).findLast(Boolean) ?? path;

/** @param {Track} track */
export const title = (track) => track.title ?? fileName(track.path).replace(/(?<=.)\.\w+$/, "");

/** @param {Track} track */
export const folderName = (track) => track.path.split(/[/\\]/).at(-2) ?? "";

/** @param {Track} track */
export const byline = (track) => dotted(track.artist, track.album, track.year) || folderName(track);

/** @param {Track} track */
export const codecName = (track) => track.codec.replace(/^pcm.*/, "pcm").toUpperCase();

/**
 * As in "muted 1:02 – 1:03", by the times of the first recording.
 * @param {import("../../tests/api.js").Difference} difference
 */
export function place({ kind, a_start, a_end, b_start, b_end }) {
  return kind === "cut"
    ? `${(b_end - b_start).toFixed(1)} s cut at ${clock(a_start)}`
    : `${kind} ${clock(Math.floor(a_start))} – ${clock(Math.ceil(a_end))}`;
}

/** @param {...(string | number | false | undefined)} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/**
 * The API's reasons are written for a terminal.
 * @param {unknown} error
 */
export function sentence(error) {
  const text = error instanceof Error ? error.message : `${error}`;
  return `${text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1))}${/[.?]$/.test(text) ? "" : "."}`;
}
