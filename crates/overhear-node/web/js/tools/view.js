// The jobs that are built on the searches.

/** @import { View } from "../types.js" */
import { fill, h, link } from "../dom.js";
import { choice, viewHeader } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { compareTool } from "./compare.js";
import { duplicatesTool } from "./duplicates.js";
import { playlistTool } from "./playlist.js";
import { tracklistTool } from "./tracklist.js";

/** @returns {View} */
export function toolsView() {
  const tools = new Map([
    ["playlist", playlistTool()],
    ["tracklist", tracklistTool()],
    ["duplicates", duplicatesTool()],
    ["compare", compareTool()],
  ]);
  /** @type {ReturnType<typeof choice<string>>} */
  const tabs = choice(
    "Tool",
    [
      ["playlist", icon("playlist"), "Playlist"],
      ["tracklist", icon("tracklist"), "Tracklist"],
      ["duplicates", icon("copy"), "Duplicates"],
      ["compare", icon("compare"), "Compare"],
    ],
    (tool) => location.replace(link("tools", { tool })),
    "segments kinds",
  );
  const body = h("div");
  const header = viewHeader("Tools", "They go by the sound, whatever the tags say.");
  /** @type {View} */
  const view = {
    element: h("div", "view narrow stack", header, tabs.element, body),
    enter(parameters) {
      const name = [...tools.keys()].find((name) => name === parameters.get("tool")) ?? "playlist";
      const tool = /** @type {View} */ (tools.get(name));
      tabs.set(name);
      if (body.firstChild !== tool.element) fill(body, tool.element);
      view.drop = tool.drop;
      tool.enter?.(parameters);
    },
  };
  return view;
}
