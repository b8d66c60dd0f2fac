import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { choose, go, launch, open, press, sample, saved, serve } from "./harness.js";

test("two people meet, share, search across both libraries, download and part", async (t) => {
  const [browser, loopback] = [await launch(), ["--peer-listen", "127.0.0.1:0"]];
  const markup = "<b>Ada</b>";
  const ada = await open(t, browser, `${(await serve([sample("music")], loopback)).link}#/peers`);
  const bo = await open(t, browser, `${(await serve([], loopback)).link}#/peers`);

  await press(ada, "Invite");
  await ada.getByLabel("Your name").fill(markup);
  await press(ada, "Make a ticket");
  const ticket = await ada.getByRole("textbox", { name: "Ticket" }).inputValue();
  await ada.keyboard.press("Escape");
  await press(bo, "Join");
  await bo.getByLabel("The ticket that you were sent").fill(ticket);
  await bo.getByLabel("Your name").fill("Bo");
  await press(bo.getByRole("dialog"), "Join");
  await bo.getByRole("listitem").filter({ hasText: markup }).getByText("Online").waitFor();

  await go(bo, "Search");
  await bo.getByRole("radio", { name: "With peers" }).check();
  await choose(bo, sample("clip.opus"));
  await bo.getByText("No match").waitFor();

  await press(ada, "Share a folder");
  await ada.getByRole("button", { name: "Up one folder" }).waitFor();
  await press(ada, "Share this folder");
  await Promise.all([ada.waitForResponse("**/api/shares"), ada.getByRole("checkbox").check()]);
  await choose(bo, sample("clip.opus"));
  assert.match(await bo.locator(".result").first().innerText(), /Greensleeves.*0:20.*Held by <b>Ada<\/b>/s);
  const file = await saved(bo, "Download");
  assert.deepEqual(file, { name: "greensleeves.ogg", bytes: readFileSync(sample("music/greensleeves.ogg")) });
  await bo.getByRole("link", { name: /messages/ }).click();
  await bo.getByText(/1 of 1 peer answered · .* in \d+ messages/).waitFor();
  assert.equal(await bo.locator("b").count(), 0);

  await bo.goto(bo.url().replace(/#.*/, "#/tools?tool=tracklist"));
  await bo.getByLabel("Ask my peers").check();
  await choose(bo, sample("music/greensleeves.ogg"), "Choose a recording");
  assert.match(await bo.locator(".plays").innerText(), /^Greensleeves.*held by <b>Ada<\/b>/s);

  await press(ada, "Remove Bo");
  await press(ada, "Remove");
  await ada.getByText("Bo", { exact: true }).waitFor({ state: "detached" });
});

test("a ticket is cancelled, and a third member settles a conflict", async (t) => {
  const browser = await launch();
  const start = () => serve([], ["--peer-listen", "127.0.0.1:0"]);
  const [ada, bo, cy] = [await start(), await start(), await start()];
  async function call({ url, token }, path, body = {}) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${url}/api/peers/${path}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    assert.ok(response.ok, path);
    return response.json();
  }
  for (const [guest, name] of [
    [bo, "Bo"],
    [cy, "Cy"],
  ]) {
    await call(guest, "join", { ticket: (await call(ada, "invite", { name: "Ada" })).ticket, name });
  }
  const page = await open(t, browser, `${cy.link}#/peers`);

  await press(page, `Cancel ticket ${(await call(cy, "invite")).id}`);
  await page.getByText("Open tickets").waitFor({ state: "detached" });

  await call(bo, "remove", { member: "Ada" });
  await call(ada, "remove", { member: "Bo" });
  await page.getByText("Ada and Bo removed each other; Ada stays").waitFor();
  await press(page, "Remove Ada instead");
  await press(page, "Remove");
  await page.getByText("Bo is a member again.").waitFor();
  await page.getByText("Bo stays, since another member removed Ada too").waitFor();
});
