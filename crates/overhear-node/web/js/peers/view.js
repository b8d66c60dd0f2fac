// The swarm: who is in it, what is shared with it, and how the last search went.

/** @import { Member, View } from "../types.js" */
import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { dotted } from "../format.js";
import { button, confirmFirst, notice, panel, viewHeader } from "../parts/controls.js";
import { onState, refresh, state } from "../state.js";
import { confirmRemoval, warningPanels } from "./conflicts.js";
import { cost, lastSearch, reachList, replies } from "./reach.js";
import { sharesPanel } from "./shares.js";
import { invite, join, ticketsPanel } from "./tickets.js";

/** @type {Record<Member["state"], string>} */
const PRESENCE = {
  self: "You",
  neighbour: "Online",
  connected: "Online",
  offline: "Offline",
  unknown: "Reached through others",
};

/** @returns {View} */
export function peersView() {
  const [swarm, search, shares] = [h("div", "stack"), h("div"), sharesPanel()];
  let shown = "";
  onState(() => {
    const { peers } = state;
    if (shown === JSON.stringify(peers ?? null)) return;
    shown = JSON.stringify(peers ?? null);
    if (!peers?.members.length) return fill(swarm, alone());
    const tickets = peers.tickets.length > 0 && ticketsPanel(peers.tickets);
    fill(swarm, ...warningPanels(peers), membersPanel(peers.members), tickets);
  });
  const header = viewHeader("Peers", "Search each other's music, with no server in the middle.");
  return {
    element: h("div", "view narrow stack", header, swarm, shares.element, search),
    enter() {
      const { reach } = lastSearch;
      shares.update();
      fill(
        search,
        reach &&
          panel(
            "The last search",
            undefined,
            h("p", "muted", dotted(replies(reach), cost(reach))),
            reachList(reach),
          ),
      );
    },
  };
}

const inviteButton = () => button({ text: "Invite", icon: "plus", look: "primary" }, invite);

function alone() {
  const advice =
    "Invite a friend, or join with a ticket that you were sent. Only a small summary of each query travels.";
  return h(
    "div",
    "card",
    notice("peers", "You have no peers yet", advice, inviteButton(), button({ text: "Join" }, join)),
  );
}

/** @param {Member[]} members */
function membersPanel(members) {
  const leave = () =>
    confirmFirst("Leave the swarm?", "You will need a new ticket to come back.", "Leave", () =>
      post("peers/leave").then(refresh),
    );
  const actions = h(
    "div",
    "actions",
    members.length === 1 && button({ text: "Join" }, join),
    button({ text: "Leave" }, leave),
    inviteButton(),
  );
  return panel("Members", actions, h("ul", {}, ...members.map(memberRow)));
}

/** @param {Member} member */
function memberRow({ id, name, state: presence, invited_by, problem }) {
  const remove = () => confirmRemoval(name, id);
  const isThere = !problem && presence !== "offline" && presence !== "unknown";
  const about = dotted(PRESENCE[presence], problem, invited_by && `invited by ${invited_by}`);
  return h(
    "li",
    "row",
    h(
      "span",
      "badge person",
      h("span", { ariaHidden: "true" }, [...name][0]),
      h("span", isThere ? "dot good" : "dot"),
    ),
    h("div", "names", h("strong", {}, name), h("span", "muted", about)),
    h("code", { className: "muted wide", title: id }, id.slice(0, 8)),
    presence === "self"
      ? h("span", "button round spacer")
      : button({ icon: "close", label: `Remove ${name}`, look: "quiet round" }, remove),
  );
}
