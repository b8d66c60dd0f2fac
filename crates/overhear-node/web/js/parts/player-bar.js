// The bar at the foot of the page.

import { fill, h } from "../dom.js";
import { clock } from "../format.js";
import { follow, next, player, toggle } from "../player.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";
import { cover, moreLike, names } from "./track.js";
import { waveform } from "./waveform.js";

export function playerBar() {
  const [about, position, more] = [h("div", "about"), h("div", "position"), h("div")];
  const time = h("span", "number muted wide");
  const start = button({ look: "primary round" }, toggle);
  const skip = button({ icon: "next", label: "Next track", look: "quiet round" }, next);
  const parts = [about, start, skip, position, time, more, player.element];
  const element = h("section", { className: "player", ariaLabel: "Player" }, ...parts);
  let shown = player.track;
  follow(element, () => {
    const { track, isPlaying, hasNext, second } = player;
    element.hidden = !track;
    if (!track) return;
    if (shown !== track) {
      shown = track;
      fill(about, cover(track), names(track));
      fill(position, waveform(track));
      fill(more, moreLike(track));
    }
    const label = isPlaying ? "Pause" : "Play";
    if (start.ariaLabel !== label) fill(start, icon(isPlaying ? "pause" : "play")).ariaLabel = label;
    skip.hidden = !hasNext;
    time.textContent = `${clock(second)} / ${clock(track.duration)}`;
  });
  return element;
}
