// What the page says when the server is gone, or does not know this browser.

import { fill, h } from "../dom.js";
import { onState, state } from "../state.js";
import { form, notice, submitButton } from "./controls.js";
import { icon } from "./icons.js";

export function connectionNotice() {
  const element = h("div", "connection");
  let shown = "";
  onState(() => {
    if (shown === state.connection) return;
    shown = element.dataset.connection = state.connection;
    fill(element, shown === "lost" && lost(), shown === "locked" && locked());
  });
  return element;
}

function lost() {
  const advice = "The connection is lost. Check that “overhear serve” still runs: this page keeps trying.";
  return h("p", { role: "alert" }, icon("alert"), advice);
}

function locked() {
  const input = h("input", {
    type: "password",
    required: true,
    ariaLabel: "Link or token",
    placeholder: "Link or token",
  });
  const enter = () => {
    const token = input.value.trim().split("token=").at(-1) ?? "";
    location.assign(`/?${new URLSearchParams({ token })}`);
  };
  return notice(
    "lock",
    "This library is locked",
    "Open the link that “overhear serve” printed, or paste it here. It changes each time overhear starts.",
    form("inline", enter, input, submitButton({ text: "Open", look: "primary" })),
  );
}
