// Removing a member, and what may need the user's decision: conflicts, and a key that a copy shares.

/** @import { Conflict, Removal, Swarm } from "../types.js" */
import { post } from "../api.js";
import { h } from "../dom.js";
import { button, confirmFirst, panel, toast } from "../parts/controls.js";
import { refresh } from "../state.js";

/**
 * @param {string} name
 * @param {string} id
 */
export function confirmRemoval(name, id) {
  const consequence =
    "They lose access to every member, and need a new ticket to come back. Your open tickets are cancelled.";
  confirmFirst(`Remove ${name}?`, consequence, "Remove", async () => {
    /** @type {Removal} */
    const removal = await post("peers/remove", { body: { member: id } });
    const news = removal.reinstated.map((other) => `${other} is a member again.`);
    if (!removal.in_force) news.push("That does not count, since you were removed.");
    if (removal.needs_second) news.push("They can overturn this until a second member removes them too.");
    if (news.length) toast(news.join(" "));
    await refresh();
  });
}

/** @param {Swarm} swarm */
export function warningPanels({ members, conflicts, removed, shared_key }) {
  const me = members.find((member) => member.state === "self")?.id;
  const rekey = button({ text: "Give this copy a new key" }, () =>
    post("peers/rekey", { body: {} }).then(refresh),
  );
  const sharedKey = "Another running copy of this database has the same key, so the two cut each other off.";
  /** @param {Conflict} conflict */
  const row = (conflict) => conflictRow(conflict, conflict.open && !removed && conflict.stays_id !== me);
  return [
    removed &&
      panel("You were removed", undefined, h("p", "problem", "Leave the swarm, and ask for a new ticket.")),
    shared_key && panel("Two copies, one key", rekey, h("p", "problem", sharedKey)),
    conflicts.length > 0 && panel("Conflicts", undefined, ...conflicts.map(row)),
  ];
}

/**
 * @param {Conflict} conflict
 * @param {boolean} canSettle Only a third member can.
 */
function conflictRow({ summary, stays, stays_id, removed, removed_id }, canSettle) {
  const choices = h(
    "div",
    "actions",
    button({ text: `Keep ${removed} out` }, () => confirmRemoval(removed, removed_id)),
    button({ text: `Remove ${stays} instead` }, () => confirmRemoval(stays, stays_id)),
  );
  return h("div", "stack", h("p", {}, `${summary}.`), canSettle && choices);
}
