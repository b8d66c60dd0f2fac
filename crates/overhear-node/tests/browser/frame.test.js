import assert from "node:assert/strict";
import { test } from "node:test";
import { launch, open, press, sample, serve } from "./harness.js";

const [server, browser] = [await serve([sample("music")]), await launch()];

test("without the token, the page asks for the link", async (t) => {
  const page = await open(t, browser, server.url, { expected: /status of 401/ });
  await page.getByLabel("Link or token").fill(server.link);
  await press(page, "Open");
  await page.getByRole("heading", { name: "Search by sound" }).waitFor();
  assert.ok(!page.url().includes(server.token));
});

test("the file that `serve --open` opens lets the browser in", async (t) => {
  const page = await open(t, browser, `file://${server.db}/serve.html`);
  await page.getByRole("heading", { name: "Search by sound" }).waitFor();
});

test("a lost connection is shown until the server is back", async (t) => {
  const page = await open(t, browser, server.link, { expected: /net::ERR_/ });
  await page.getByRole("heading", { name: "Search by sound" }).waitFor();
  await server.stop();
  await page.getByText("The connection is lost").waitFor();
  await server.start(new URL(server.url).host);
  await page.getByText("The connection is lost").waitFor({ state: "detached" });
});

test("the theme follows the system until another is chosen", async (t) => {
  const page = await open(t, browser, server.link, { colorScheme: "dark" });
  const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
  assert.ok((await red()) < 50);
  await press(page, "Switch between light and dark");
  await page.reload();
  await page.getByRole("navigation").waitFor();
  assert.ok((await red()) > 200);
});

test("every view fits a phone, and names each of its controls", async (t) => {
  const page = await open(t, browser, server.link, { viewport: { width: 360, height: 700 } });
  const views = {
    search: ".stage",
    "search?kind=similar&track=1": ".result .waveform svg",
    library: ".row .play",
    map: ".legend",
    "tools?seed=1": ".panel .row",
    peers: ".panel li",
  };
  for (const [view, ready] of Object.entries(views)) {
    await page.goto(`${server.url}/#/${view}`);
    await page.locator(ready).first().waitFor();
    assert.equal(await page.getByRole("main").evaluate((main) => main.scrollWidth), 360, view);
    const unnamed = /- (button|link|textbox|searchbox|spinbutton|radio|checkbox|slider|combobox)\b(?! ")/;
    assert.doesNotMatch(await page.locator("body").ariaSnapshot(), unnamed, view);
  }
});
