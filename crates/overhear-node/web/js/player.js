// The one thing that plays.

import { byline, title } from "./format.js";
/** @import { Track } from "./types.js" */
import { toast } from "./parts/controls.js";

/** Any other codec goes through the server. So does one of these that the browser refuses. */
const NATIVE_CODECS = /^(mp3|aac|flac|opus|vorbis|pcm.*)$/;

const audio = new Audio();
/** @type {WeakMap<Element, () => void>} */
const followers = new WeakMap();
/** @type {Track[]} */
let upcoming = [];
/** Where the track starts in what is loaded. */
let offset = 0;

export const player = {
  /** @type {Track | undefined} */
  track: undefined,
  get second() {
    return audio.currentTime - offset;
  },
  get isPlaying() {
    return !audio.paused;
  },
  get hasNext() {
    return upcoming.length > 0;
  },
  element: audio,
};

/**
 * @param {Track} track
 * @param {number} [second]
 * @param {Track[]} [then] What to play afterwards.
 */
export function play(track, second = 0, then = undefined) {
  upcoming = then ?? (track.id === player.track?.id ? upcoming : []);
  if (track.id === player.track?.id && !audio.error) return start(second);
  player.track = track;
  // Only overhear's decoder keeps a damaged file in time.
  load(track, NATIVE_CODECS.test(track.codec) && !track.warning ? "audio" : "wav", second);
  if ("mediaSession" in navigator) {
    navigator.mediaSession.metadata = new MediaMetadata({ title: title(track), artist: byline(track) });
  }
}

export function toggle() {
  if (!audio.paused) audio.pause();
  else if (player.track) play(player.track, isAtEnd() ? 0 : player.second);
}

export const pause = () => audio.pause();

export function next() {
  if (upcoming.length) play(upcoming[0], 0, upcoming.slice(1));
  else audio.pause();
}

/**
 * Calls `update` now, and whenever the player changes while `element` is on the page.
 * @param {Element} element
 * @param {() => void} update
 */
export function follow(element, update) {
  element.classList.add("follows");
  followers.set(element, update);
  update();
}

export function updateFollowers() {
  for (const element of document.querySelectorAll(".follows")) followers.get(element)?.();
}

/**
 * @param {Track} track
 * @param {"audio" | "wav"} form
 * @param {number} second
 */
function load(track, form, second) {
  offset = form === "audio" ? (track.offset ?? 0) : 0;
  audio.src = `/api/tracks/${track.id}/${form}`;
  audio.onerror = () => {
    if (form === "audio") return load(track, "wav", Math.max(second, player.second));
    audio.pause();
    toast(`Cannot play ${title(track)}. Check that ${track.path} is still there.`);
  };
  start(second);
}

/** @param {number} second */
function start(second) {
  const wanted = offset + Math.max(0, second);
  if (Math.abs(audio.currentTime - wanted) > 0.01) audio.currentTime = wanted;
  // A failure is also an error event.
  audio.play().catch(() => {});
  updateFollowers();
}

function isAtEnd() {
  const { track } = player;
  return audio.ended || (track?.offset !== undefined && player.second >= track.duration);
}

for (const event of ["play", "pause", "timeupdate", "seeking"])
  audio.addEventListener(event, updateFollowers);
audio.addEventListener("timeupdate", () => !audio.paused && !audio.ended && isAtEnd() && next());
audio.addEventListener("ended", next);
