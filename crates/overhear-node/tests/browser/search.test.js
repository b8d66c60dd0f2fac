import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { choose, ffmpeg, folder, launch, open, playing, press, sample, serve } from "./harness.js";

const [server, browser] = [await serve([sample("music")]), await launch()];
const firstResult = (page) => page.locator(".result").first();

test("a clip is found, marked, and played from its place", async (t) => {
  const page = await open(t, browser, server.link);
  await choose(page, sample("clip.opus"));
  const result = firstResult(page);
  assert.match(await result.innerText(), /Greensleeves.*match.*From 0:20 · yours is 3% faster/s);
  const marks = await result
    .getByRole("slider")
    .evaluate((slider) =>
      ["--from", "--to"].map(
        (end) => (parseFloat(slider.style.getPropertyValue(end)) * slider.ariaValueMax) / 100,
      ),
    );
  assert.deepEqual(marks.map(Math.round), [20, 25]);
  await press(result, "Play Greensleeves");
  assert.equal(Math.round((await playing(page)).from), 20);

  await result.getByRole("link", { name: "More like this" }).click();
  await page.getByText("5 matches").waitFor();
  await page.goBack();
  await page.getByText("From 0:20").waitFor();
});

test("a dropped file is searched for, on any view", async (t) => {
  const page = await open(t, browser, `${server.link}#/map`);
  await page.getByRole("application").waitFor();
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [sample("clip.opus")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 400, y: 300, data });
  }
  assert.match(await firstResult(page).innerText(), /Greensleeves/);
});

test("a hum through the microphone finds its tune, and is drawn over it", async (t) => {
  const page = await open(t, await launch(sample("hum.opus")), server.link);
  await page.getByRole("radio", { name: "Hum a tune" }).check();
  await press(page, "Record");
  await page.getByText(/^0:1\d of/).waitFor();
  const tracedPixels = await page.locator(".trace").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((red, at) => at % 4 === 0 && red > data[at + 2] + 100).length;
  });
  assert.ok(tracedPixels > 300, `${tracedPixels} pixels of pitch`);
  await press(page, "Stop and search");
  assert.match(await firstResult(page).innerText(), /Ode to Joy.*likely/is);
  assert.ok((await firstResult(page).locator("path.hummed").getAttribute("d")).length > 500);
});

test("listening to a recording ends with its name", async (t) => {
  const page = await open(t, await launch(sample("music/greensleeves.ogg")), server.link);
  await press(page, "Record");
  assert.match(await firstResult(page).innerText(), /Greensleeves/);
});

test("no match, a file that is not audio and a denied microphone each say what to do", async (t) => {
  const page = await open(t, browser, server.link, { expected: /status of 422/ });
  await press(page, "Record");
  await page.getByText("Allow the microphone for this page").waitFor();
  const [noise, text] = ["noise.wav", "page.mp3"].map((name) => join(folder(), name));
  ffmpeg("-f", "lavfi", "-i", "anoisesrc=duration=4:seed=1", noise);
  await choose(page, noise);
  await page.getByText("Try a longer or cleaner clip").waitFor();
  writeFileSync(text, "<!DOCTYPE html><html></html>");
  await choose(page, text);
  await page.getByText("The query is not audio: it looks like HTML").waitFor();
});

test("a search and its playing need only the keyboard", async (t) => {
  const page = await open(t, browser, `${server.link}#/search?kind=similar&track=1`);
  await firstResult(page).waitFor();
  const tabTo = async (control) => {
    for (let presses = 0; !(await control.evaluate((own) => own === document.activeElement)); presses++) {
      assert.ok(presses < 30, "Tab does not reach it");
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(firstResult(page).getByRole("slider"));
  await page.keyboard.press("ArrowRight");
  assert.equal(Math.round((await playing(page)).from), 5);
  await page.keyboard.press("Space");
  await page.getByRole("region", { name: "Player" }).getByRole("button", { name: "Play" }).waitFor();
});
