// The pieces that every list of tracks is made of.

/** @import { Child } from "../dom.js" */
/** @import { Track } from "../types.js" */
import { fill, h, link, styled } from "../dom.js";
import { byline, fileName, title } from "../format.js";
import { follow, play, player, toggle } from "../player.js";
import { linkButton } from "./controls.js";
import { icon } from "./icons.js";

/** A row that is scrolled past within this time never asks for its picture. */
const COVER_DELAY_MS = 120;

/**
 * A colour that an album keeps, under its picture if it has one.
 * @param {Track} track
 */
export function tile(track) {
  let hash = 7;
  for (const letter of track.album ?? track.artist ?? track.path) {
    hash = ((hash + letter.charCodeAt(0)) * 131) % 359;
  }
  return styled(h("span", "cover", icon("library")), { hue: hash });
}

/** @param {Track} track */
export function cover(track) {
  const element = tile(track);
  setTimeout(() => {
    if (!element.isConnected) return;
    const image = h("img", { alt: "", decoding: "async" });
    image.onerror = () => image.remove();
    image.src = `/api/tracks/${track.id}/cover?of=${track.bytes}`;
    element.append(image);
  }, COVER_DELAY_MS);
  return element;
}

/**
 * The track's cover, which plays or pauses it.
 * @param {Track} track
 * @param {number} [second]
 * @param {() => Track[]} [then]
 */
export function playButton(track, second = 0, then = undefined) {
  const sign = h("span", "sign");
  const element = h("button", { className: "play", type: "button" }, cover(track), sign);
  const isSounding = () => player.track?.id === track.id && player.isPlaying;
  element.onclick = () => (isSounding() ? toggle() : play(track, second, then?.()));
  follow(element, () => {
    const label = `${isSounding() ? "Pause" : "Play"} ${title(track)}`;
    if (element.ariaLabel === label) return;
    element.ariaLabel = label;
    element.classList.toggle("sounding", isSounding());
    fill(sign, icon(isSounding() ? "pause" : "play"));
  });
  return element;
}

/**
 * @param {Track} track
 * @param {string} [below]
 */
export function names(track, below = byline(track)) {
  const warning = track.offline ? "offline" : track.warning && "damaged";
  const reason = `This file ${track.warning ?? "was missing at the last scan"}`;
  return h(
    "div",
    { className: "names", title: track.path },
    h(
      "strong",
      {},
      h("bdi", {}, title(track)),
      warning && h("span", { className: "pill", title: reason }, warning),
    ),
    h("span", "muted", below),
  );
}

/**
 * A line of a list. A click anywhere on it plays the track.
 * @param {HTMLButtonElement} start
 * @param {...Child} cells
 */
export function row(start, ...cells) {
  const element = h("li", "row", start, ...cells);
  element.onclick = (event) => {
    const isOnControl = event
      .composedPath()
      .some((part) => part instanceof Element && part.matches("a, button"));
    if (!isOnControl && getSelection()?.isCollapsed) start.click();
  };
  return element;
}

/**
 * @param {Track} track
 * @param {boolean} [withText]
 */
export function moreLike(track, withText = false) {
  if (track.codec === "midi") return undefined;
  const face = withText ? { text: "More like this" } : { label: `More like ${title(track)}` };
  const look = withText ? "quiet" : "quiet round";
  return linkButton({ ...face, icon: "similar", look }, link("search", { kind: "similar", track: track.id }));
}

/** @param {Track} track */
export function download(track) {
  const anchor = linkButton(
    { text: "Download", icon: "download", look: "quiet" },
    `/api/tracks/${track.id}/audio`,
  );
  anchor.download = fileName(track.path);
  return anchor;
}
