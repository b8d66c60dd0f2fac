// Buttons, choices, messages and dialogs.

/** @import { Child } from "../dom.js" */
/** @import { IconName } from "./icons.js" */
import { arrange, h } from "../dom.js";
import { sentence } from "../format.js";
import { icon } from "./icons.js";

const TOAST_MS = 7000;

/** @typedef {{text?: string, icon?: IconName, label?: string, look?: string}} Face */

/**
 * A failure of the action is shown to the user.
 * @param {Face} face
 * @param {() => unknown} action
 */
export function button(face, action) {
  return dress(h("button", { type: "button", onclick: () => attempt(action) }), face);
}

/**
 * @param {Face} face
 * @param {string} href
 */
export const linkButton = (face, href) => dress(h("a", { href }), face);

/** @param {Face} face */
export const submitButton = (face) => dress(h("button", { type: "submit" }), face);

/**
 * @template {HTMLElement} Control
 * @param {Control} control
 * @param {Face} face
 */
function dress(control, { text, icon: picture, label, look = "" }) {
  control.className = `button ${look}`;
  if (label) Object.assign(control, { ariaLabel: label, title: label });
  if (picture) control.append(icon(picture));
  if (text) control.append(h("span", {}, text));
  return control;
}

/**
 * @param {Face} face
 * @param {(file: File) => void} onFile
 */
export function fileButton(face, onFile) {
  const input = h("input", { type: "file", hidden: true });
  input.onchange = () => {
    if (input.files?.[0]) onFile(input.files[0]);
    // So that choosing the same file again is a change.
    input.value = "";
  };
  return h(
    "span",
    {},
    button(face, () => input.click()),
    input,
  );
}

/**
 * @param {string} className
 * @param {() => unknown} action
 * @param {...Child} children
 */
export function form(className, action, ...children) {
  const element = h("form", className, ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    attempt(action);
  };
  return element;
}

/**
 * Radio buttons.
 * @template {string} Value
 * @param {string} label
 * @param {[Value, ...Child[]][]} options
 * @param {(value: Value) => void} onChange
 */
export function choice(label, options, onChange, look = "segments") {
  const inputs = options.map(([value]) =>
    h("input", { type: "radio", name: label, value, onchange: () => onChange(value) }),
  );
  const labels = options.map(([, ...children], at) => h("label", {}, inputs[at], ...children));
  inputs[0].checked = true;
  return {
    element: h("div", { className: look, role: "radiogroup", ariaLabel: label }, ...labels),
    /** @param {Value} value */
    set(value) {
      for (const input of inputs) input.checked = input.value === value;
    },
  };
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) => h("label", "field", h("span", {}, label), control);

/**
 * @param {string} heading
 * @param {Child} subheading
 * @param {...Child} actions
 */
export function viewHeader(heading, subheading, ...actions) {
  const words = h("div", {}, h("h1", {}, heading), h("p", "muted", subheading));
  return h("div", "view-header", words, h("div", "actions", ...actions));
}

/**
 * @param {string} heading
 * @param {Child} actions
 * @param {...Child} children
 */
export function panel(heading, actions, ...children) {
  return h("section", "card panel", h("div", "spread", h("h2", {}, heading), actions), ...children);
}

/**
 * What stands in place of results: what happened, and what to do next.
 * @param {IconName} picture
 * @param {string} heading
 * @param {string} advice
 * @param {...Child} actions
 */
export function notice(picture, heading, advice, ...actions) {
  const words = h("div", { role: "status" }, h("h2", {}, heading), h("p", "muted", advice));
  return h("div", "notice", icon(picture), words, h("div", "actions", ...actions));
}

/** @param {string} text */
export const working = (text) => h("p", { className: "working muted", role: "status" }, text);

/**
 * Shows `loading` in `place` until the work is done, then what it gives or why it failed.
 * @param {HTMLElement} place
 * @param {AbortSignal} signal
 * @param {string} loading
 * @param {(showSoFar: (children: Child[]) => void) => Promise<Child[]>} work
 */
export async function showOutcome(place, signal, loading, work) {
  const content = h("div", "stack", working(loading));
  place.replaceChildren(content);
  const show = (/** @type {Child[]} */ children) => arrange(content, children);
  const again = button({ text: "Try again" }, () => showOutcome(place, signal, loading, work));
  const children = await work(show).catch((error) => [
    notice("alert", "That did not work", sentence(error), again),
  ]);
  if (!signal.aborted) show(children);
}

export const toasts = h("div", { className: "toasts", role: "alert" });

/** @param {string} text */
export function toast(text) {
  const message = h("p", {}, text);
  toasts.replaceChildren(message);
  setTimeout(() => message.remove(), TOAST_MS);
}

/** @param {() => unknown} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof DOMException && error.name === "AbortError")) toast(sentence(error));
  }
}

/**
 * @param {string} heading
 * @param {...Child} children
 */
export function openDialog(heading, ...children) {
  const close = button({ icon: "close", label: "Close", look: "quiet round" }, () => dialog.close());
  const top = h("div", "spread", h("h2", {}, heading), close);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { ariaLabel: heading, onclose: () => dialog.remove() }, top, ...children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks before something that is hard to undo.
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @param {() => unknown} action
 */
export function confirmFirst(question, consequence, verb, action) {
  const agree = button({ text: verb, look: "primary" }, () => {
    dialog.close();
    return action();
  });
  const cancel = button({ text: "Cancel" }, () => dialog.close());
  const dialog = openDialog(question, h("p", "muted", consequence), h("div", "actions end", cancel, agree));
}
