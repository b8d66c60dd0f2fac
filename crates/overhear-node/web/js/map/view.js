// The library as a map, on which tracks that sound alike lie together.

/** @import { Region, Track, View } from "../types.js" */
/** @import { Dot } from "./plot.js" */
import { get, latest } from "../api.js";
import { fill, h, styled } from "../dom.js";
import { emptyLibrary } from "../library/add-folder.js";
import { attempt, button, notice, showOutcome, viewHeader } from "../parts/controls.js";
import { names } from "../parts/track.js";
import { follow, play, player } from "../player.js";
import { onState, state } from "../state.js";
import { camera } from "./camera.js";
import { colourOf, dotOf, nearestDot, plot } from "./plot.js";

const REACH_PIXELS = 28;

/** @returns {View} */
export function mapView() {
  const body = h("div", "grow map-body");
  const advice = "Tracks that sound alike lie together. Click one to hear it, drag to move, scroll to zoom.";
  const element = h("div", "view full stack", viewHeader("Map", advice), body);
  const fresh = latest();
  /** @type {number | undefined} */
  let generation;

  function update() {
    const { indexing, status } = state;
    // A map that is there stays still while music is being added.
    const isCurrent = generation === indexing?.generation || (generation !== undefined && indexing?.running);
    if (!element.isConnected || isCurrent) return;
    generation = indexing?.generation;
    const signal = fresh();
    showOutcome(body, signal, "Laying out the library…", async () => {
      /** @type {Region[]} */
      const regions = await get("map", { signal });
      if (regions.length) return [atlas(regions)];
      const onlyMidi = notice("map", "Nothing to draw", "MIDI files have no sound. Add some recordings.");
      return [status?.tracks ? onlyMidi : emptyLibrary()];
    });
  }
  onState(update);
  return { element, enter: update };
}

/** @param {Region[]} regions */
function atlas(regions) {
  const keys = "Map. Arrow keys move, plus and minus zoom, and Enter plays the track in the middle.";
  const canvas = h("canvas", { tabIndex: 0, role: "application", ariaLabel: keys });
  const [sounding, pointed] = [h("div", "ring sounding"), h("div", "ring")];
  const tip = h("div", { className: "card tip", role: "status" });
  /** @type {{sounding?: Dot, pointed?: Dot, cluster?: number}} */
  const chosen = {};
  const freshTip = latest();
  let frame = 0;

  /** The keyboard aims from the middle, so it reaches any distance. */
  const dotAt = (/** @type {number} */ x, /** @type {number} */ y) =>
    nearestDot(regions, view.projection(), x, y, canvas.matches(":focus-visible") ? Infinity : REACH_PIXELS);
  const view = camera(canvas, {
    move: redraw,
    pick(x, y) {
      const dot = dotAt(x, y);
      if (dot) attempt(() => playId(dot.id));
    },
    point(x, y) {
      const dot = dotAt(x, y);
      if (dot?.id === chosen.pointed?.id) return;
      chosen.pointed = dot;
      const signal = freshTip();
      if (dot) attempt(async () => fill(tip, names(await get(`tracks/${dot.id}`, { signal }))));
      else fill(tip);
      placeRings();
    },
  });
  view.frame((axis) => regions.flatMap((region) => region[axis]));

  function redraw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => {
      plot(canvas, regions, view.projection(), chosen.cluster);
      placeRings();
    });
  }

  function placeRings() {
    const { scale, shiftX, shiftY } = view.projection();
    /** @type {[HTMLElement, Dot | undefined][]} */
    const marks = [
      [sounding, chosen.sounding],
      [pointed, chosen.pointed],
      [tip, chosen.pointed],
    ];
    for (const [mark, dot] of marks) {
      mark.hidden = !dot;
      if (dot) styled(mark, { x: `${dot.x * scale + shiftX}px`, y: `${dot.y * scale + shiftY}px` });
    }
  }

  const legend = regions.map(({ label, ids }, cluster) => {
    const entry = button({ text: label || `Group ${cluster + 1}`, look: "quiet" }, () => {
      chosen.cluster = chosen.cluster === cluster ? undefined : cluster;
      for (const [at, entry] of legend.entries()) entry.ariaPressed = `${at === chosen.cluster}`;
      redraw();
      return chosen.cluster === cluster && playId(ids[0]);
    });
    Object.assign(entry, { ariaPressed: "false", title: `${label} (plays its most typical track)` });
    entry.append(h("span", "muted number", ids.length.toLocaleString("en")));
    return styled(entry, { colour: colourOf(cluster) });
  });
  const zoom = h(
    "div",
    "zoom",
    button({ icon: "plus", label: "Zoom in", look: "round" }, () => view.zoomBy(1.6)),
    button({ icon: "minus", label: "Zoom out", look: "round" }, () => view.zoomBy(1 / 1.6)),
    button({ icon: "fit", label: "Show all", look: "round" }, view.reset),
  );
  const surface = h("div", "card surface", canvas, sounding, pointed, tip, zoom);
  /** @type {Track | undefined} */
  let track;
  follow(surface, () => {
    if (track === player.track) return;
    track = player.track;
    chosen.sounding = dotOf(regions, track?.id);
    placeRings();
  });
  new ResizeObserver(redraw).observe(canvas);
  return h(
    "div",
    "atlas",
    surface,
    h("div", { className: "legend", role: "group", ariaLabel: "Clusters" }, ...legend),
  );
}

/** @param {number} id */
async function playId(id) {
  /** @type {Track} */
  const track = await get(`tracks/${id}`);
  // A beginning is seldom what a track sounds like.
  play(track, track.duration > 60 ? track.duration / 3 : 0);
}
