// The folders that peers may search.

import { get, request } from "../api.js";
import { fill, h } from "../dom.js";
import { fileName } from "../format.js";
import { chooseFolder } from "../library/add-folder.js";
import { attempt, button, panel } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { state } from "../state.js";

/** @typedef {import("../../../tests/api.js").Share} Share */

export function sharesPanel() {
  const list = h("ul");
  const show = (/** @type {Share[]} */ shares) => {
    const none = h("li", "muted", "Nothing is shared, so peers' searches find nothing here.");
    fill(list, ...(shares.length ? shares.map(shareRow) : [none]));
  };
  /** @param {Parameters<typeof request>} call */
  const change = async (...call) => show(await (await request(...call)).json());

  /** @param {Share} share */
  function shareRow({ path, downloads, gone }) {
    const box = h("input", {
      type: "checkbox",
      checked: downloads,
      ariaLabel: `Downloads of ${fileName(path)}`,
    });
    box.onchange = () =>
      attempt(() =>
        request("PATCH", "shares", { body: { path, downloads: box.checked } }).catch((error) => {
          box.checked = !box.checked;
          throw error;
        }),
      );
    return h(
      "li",
      "row",
      h("span", "badge", icon("folder")),
      h("div", "names", h("strong", {}, fileName(path)), h("span", "muted", gone ? `${path} (gone)` : path)),
      h("label", "check", box, "Downloads"),
      button({ icon: "close", label: `Stop sharing ${fileName(path)}`, look: "quiet round" }, () =>
        change("DELETE", "shares", { query: { path } }),
      ),
    );
  }

  const share = button({ text: "Share a folder", icon: "plus" }, () =>
    chooseFolder("Share a folder", "Share this folder", state.status?.roots[0], (path) =>
      change("PUT", "shares", { body: { path } }),
    ),
  );
  return {
    element: panel("What you share", share, list),
    update: () => attempt(async () => show(await get("shares"))),
  };
}
