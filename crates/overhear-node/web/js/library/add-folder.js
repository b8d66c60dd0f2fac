// Choosing a folder on the server.

import { get, latest, request } from "../api.js";
import { fill, h, link } from "../dom.js";
import { fileName, sentence } from "../format.js";
import { button, form, notice, openDialog, submitButton } from "../parts/controls.js";
import { refresh } from "../state.js";

export const addFolderButton = () =>
  button({ text: "Add a folder", icon: "plus", look: "primary" }, addFolder);

export function emptyLibrary() {
  const advice = "Add a folder of music or MIDI files. They are only read, and never changed.";
  return notice("folder", "The library is empty", advice, addFolderButton());
}

function addFolder() {
  chooseFolder("Add a folder", "Index this folder", undefined, async (path) => {
    await request("POST", "index", { body: { paths: [path] } });
    location.hash = link("library");
    await refresh();
  });
}

/**
 * @param {string} heading
 * @param {string} verb
 * @param {string | undefined} start
 * @param {(path: string) => Promise<unknown>} action The dialog stays open if it fails.
 */
export function chooseFolder(heading, verb, start, action) {
  const input = h("input", {
    ariaLabel: "Folder",
    placeholder: "~/Music",
    required: true,
    spellcheck: false,
  });
  const list = h("div", { className: "folders", role: "group", ariaLabel: "Folders inside" });
  const problem = h("p", { className: "problem", role: "alert" });
  const complain = (/** @type {unknown} */ error) => fill(problem, sentence(error));
  const fresh = latest();
  // What is typed is worth more than a listing that is still on its way.
  input.oninput = fresh;

  /** @param {string | undefined} wanted */
  async function open(wanted) {
    const signal = fresh();
    try {
      /** @type {import("../../../tests/api.js").Folder} */
      const { path, parent, folders } = await get("folders", { query: { path: wanted }, signal });
      const hadFocus = list.contains(document.activeElement);
      input.value = path;
      fill(problem);
      fill(
        list,
        parent && button({ text: "Up one folder", icon: "up", look: "quiet" }, () => open(parent)),
        ...folders.map((path) =>
          button({ text: fileName(path), icon: "folder", look: "quiet" }, () => open(path)),
        ),
      );
      if (hadFocus) list.querySelector("button")?.focus();
    } catch (error) {
      if (!signal.aborted) complain(error);
    }
  }

  const submit = () => action(input.value).then(() => dialog.close(), complain);
  const browse = button({ text: "Look inside" }, () => open(input.value));
  const done = h("div", "actions end", submitButton({ text: verb, look: "primary" }));
  const hint = h("p", "muted", "These are the folders of the machine that runs overhear.");
  const dialog = openDialog(
    heading,
    form("stack", submit, hint, h("div", "inline", input, browse), list, problem, done),
  );
  input.focus();
  open(start);
}
