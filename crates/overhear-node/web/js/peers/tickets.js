// Inviting someone, joining by an invitation, and the tickets that are still open.

/** @import { OpenTicket } from "../types.js" */
import { post, request } from "../api.js";
import { fill, h } from "../dom.js";
import { sentence } from "../format.js";
import { button, field, form, openDialog, panel, submitButton, working } from "../parts/controls.js";
import { refresh, state } from "../state.js";

/** @param {number} unixSeconds */
const dateAndTime = (unixSeconds) =>
  new Date(1000 * unixSeconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {OpenTicket[]} tickets */
export function ticketsPanel(tickets) {
  /** @param {OpenTicket} ticket */
  const row = ({ id, expires }) =>
    h(
      "li",
      "row slim",
      h("div", "names", h("span", {}, `Lets one peer in until ${dateAndTime(expires)}`)),
      h("code", "muted wide", id),
      button({ icon: "close", label: `Cancel ticket ${id}`, look: "quiet round" }, () =>
        request("DELETE", `peers/tickets/${id}`).then(refresh),
      ),
    );
  return panel("Open tickets", undefined, h("ul", {}, ...tickets.map(row)));
}

/** A name is chosen once, on entering a swarm. */
function nameField() {
  const input = h("input", { maxLength: 32, placeholder: "Optional" });
  const element = field("Your name, as the others will see it", input);
  element.hidden = Boolean(state.peers?.members.length);
  return { element, value: () => input.value.trim() || undefined };
}

/**
 * @param {string} heading
 * @param {string} verb
 * @param {HTMLElement[]} fields
 * @param {(dialog: HTMLDialogElement, content: HTMLElement) => Promise<unknown>} action
 */
function ask(heading, verb, fields, action) {
  const [outcome, go] = [h("div"), submitButton({ text: verb, look: "primary" })];
  async function submit() {
    go.disabled = true;
    fill(outcome, working("Connecting…"));
    await action(dialog, content).catch((error) =>
      fill(outcome, h("p", { className: "problem", role: "alert" }, sentence(error))),
    );
    go.disabled = false;
    await refresh();
  }
  /** @type {HTMLElement} */
  const content = form("stack", submit, ...fields, outcome, h("div", "actions end", go));
  const dialog = openDialog(heading, content);
}

export function invite() {
  const name = nameField();
  const terms =
    "Whoever joins can search the folders that you share, and nothing else. This opens a port for peers.";
  ask("Invite someone", "Make a ticket", [h("p", "muted", terms), name.element], async (_, content) => {
    /** @type {import("../../../tests/api.js").Invitation} */
    const { ticket, expires } = await post("peers/invite", { body: { name: name.value() } });
    const text = h("textarea", { className: "ticket", readOnly: true, ariaLabel: "Ticket", value: ticket });
    const copied = h("span", { className: "muted", role: "status" });
    const copy = button({ text: "Copy", icon: "copy", look: "primary" }, async () => {
      text.select();
      // There is no clipboard to write to over plain HTTP.
      await navigator.clipboard?.writeText(ticket);
      copied.textContent = navigator.clipboard ? "Copied" : "Selected: copy it yourself";
    });
    const advice = `Send this to one person, in private. They paste it under Peers, Join. It works once, until ${dateAndTime(expires)}.`;
    fill(content, h("p", "muted", advice), text, h("div", "actions end", copied, copy));
    copy.focus();
  });
}

export function join() {
  const name = nameField();
  const ticket = h("textarea", { className: "ticket", required: true, spellcheck: false });
  ask(
    "Join with a ticket",
    "Join",
    [field("The ticket that you were sent", ticket), name.element],
    async (dialog) => {
      await post("peers/join", { body: { ticket: ticket.value.trim(), name: name.value() } });
      dialog.close();
    },
  );
  ticket.focus();
}
