// A playlist around some tracks, or from them to another.

/** @import { Track, View } from "../types.js" */
import { get, latest, post } from "../api.js";
import { fill, h, link } from "../dom.js";
import { clock, count, dotted, roughly, title } from "../format.js";
import { attempt, button, field, panel, showOutcome } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { moreLike, names, playButton, row } from "../parts/track.js";
import { play } from "../player.js";
import { saveButton } from "./job.js";
import { pickTrack } from "./pick-track.js";

/** @returns {View} */
export function playlistTool() {
  const [results, fresh] = [h("div"), latest()];
  const from = trackSlots("Start from", "Add a track", Infinity, make);
  const to = trackSlots("Drift to", "Choose an ending", 1, make);
  const amount = h("input", { type: "number", min: "1", max: "2000", value: "20", ariaLabel: "Length" });
  const unit = h("select", { ariaLabel: "Unit of length" }, new Option("tracks"), new Option("minutes"));
  const [genres, folder, old, prefix] = [
    "such as Podcast, Speech",
    "such as ~/Music/Christmas",
    "a folder, such as /mnt/music",
    "another, or nothing for MPD",
  ].map((placeholder) => h("input", { placeholder, spellcheck: false }));
  const [shortest, longest] = [0, 1].map(() => h("input", { type: "number", min: "0", step: "any" }));

  function make() {
    const signal = fresh();
    if (!from.tracks.length) return fill(results);
    const seconds = (/** @type {HTMLInputElement} */ minutes) => 60 * minutes.valueAsNumber || undefined;
    const body = {
      seeds: from.tracks.map((track) => track.id),
      to: to.tracks[0]?.id,
      ...(unit.value === "tracks"
        ? { count: Math.round(amount.valueAsNumber) }
        : { length: seconds(amount) }),
      not_genre: genres.value.split(",").flatMap((genre) => genre.trim() || []),
      not_in: folder.value.trim() ? [folder.value] : [],
      min_length: seconds(shortest),
      max_length: seconds(longest),
      prefix: old.value.trim() ? [old.value, prefix.value.trim()] : undefined,
    };
    showOutcome(results, signal, "Choosing…", async () => [sheet(await post("playlist", { body, signal }))]);
  }

  const more = h(
    "div",
    "fields",
    field("Leave out these genres", genres),
    field("Leave out this folder", folder),
    field("Shortest track, in minutes", shortest),
    field("Longest track, in minutes", longest),
    field("In the saved paths, replace", old),
    field("with", prefix),
  );
  const length = h("div", "slots", h("span", "muted", "Length"), h("div", "actions", amount, unit));
  const options = h("details", {}, h("summary", {}, "More options"), more);
  const wishes = h(
    "section",
    { className: "card panel", onchange: make },
    from.element,
    to.element,
    length,
    options,
  );
  return {
    element: h("div", "stack", wishes, results),
    enter(parameters) {
      const seed = parameters.get("seed");
      if (!seed) return;
      // Coming back to the view must not start it over.
      location.replace(link("tools", { tool: "playlist" }));
      attempt(async () => from.set([await get(`tracks/${Number(seed)}`)]));
    },
  };
}

/**
 * @param {string} label
 * @param {string} verb
 * @param {number} most
 * @param {() => void} onChange
 */
function trackSlots(label, verb, most, onChange) {
  const add = button({ text: verb, icon: "plus" }, () =>
    pickTrack(label, (track) => slots.set([...slots.tracks, track])),
  );
  const chips = h("div", "actions", add);
  /** @param {Track} track */
  function chip(track) {
    const face = { text: title(track), label: `Take out ${title(track)}`, look: "chip" };
    const element = button(face, () => slots.set(slots.tracks.filter((other) => other !== track)));
    element.append(icon("close"));
    return element;
  }
  const slots = {
    element: h("div", "slots", h("span", "muted", label), chips),
    tracks: /** @type {Track[]} */ ([]),
    /** @param {Track[]} tracks */
    set(tracks) {
      const hadFocus = chips.contains(document.activeElement);
      slots.tracks = tracks;
      fill(chips, ...tracks.map(chip), tracks.length < most && add);
      if (hadFocus) [...chips.querySelectorAll("button")].at(-1)?.focus();
      onChange();
    },
  };
  return slots;
}

/** @param {import("../../../tests/api.js").Playlist} playlist */
function sheet({ tracks, m3u8 }) {
  const seconds = tracks.reduce((sum, track) => sum + track.duration, 0);
  const actions = h(
    "div",
    "actions",
    saveButton("M3U8", `${title(tracks[0])}.m3u8`, m3u8),
    button({ text: "Play", icon: "play", look: "primary" }, () => play(tracks[0], 0, tracks.slice(1))),
  );
  const line = (/** @type {Track} */ track, /** @type {number} */ at) =>
    row(
      playButton(track, 0, () => tracks.slice(at + 1)),
      names(track),
      h("span", "muted number", clock(track.duration)),
      moreLike(track),
    );
  return panel(
    dotted(count(tracks.length, "track"), roughly(seconds)),
    actions,
    h("ol", {}, ...tracks.map(line)),
  );
}
