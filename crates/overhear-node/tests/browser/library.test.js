import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { choose, ffmpeg, folder, go, launch, open, playing, press, sample, serve } from "./harness.js";

const browser = await launch();

test("an empty library leads to adding a folder, whose tracks and refusals are listed", async (t) => {
  const music = folder("music");
  ffmpeg("-i", sample("music/minuet.flac"), "-t", "8", "-map_metadata", "-1", join(music, "windows.wma"));
  writeFileSync(join(music, "page.mp3"), "<!DOCTYPE html><html></html>");
  const notes = [60, 64, 67, 72, 67, 64].flatMap((key) => [0, 0x90, key, 90, 96, 0x80, key, 0]);
  const header = Buffer.from("MThd\0\0\0\x06\0\0\0\x01\0\x60MTrk\0\0\0");
  writeFileSync(
    join(music, "tune.mid"),
    Buffer.from([...header, notes.length + 4, ...notes, 0, 0xff, 0x2f, 0]),
  );

  const page = await open(t, browser, (await serve()).link);
  await page.getByText("The library is empty").waitFor();
  await press(page, "Add a folder");
  await page.getByRole("textbox", { name: "Folder" }).fill(music);
  await page.keyboard.press("Enter");
  await page.getByText("2 added · 1 refused").waitFor();
  for (const name of ["windows", "tune"]) {
    await press(page, `Play ${name}`);
    assert.equal((await playing(page)).form, "wav");
  }
  await page.getByRole("radio", { name: "Refused" }).check();
  await page.getByText("It is not audio: it looks like HTML").waitFor();
  await page.getByRole("radio", { name: "Folders" }).check();
  await page.getByRole("button", { name: /^Forget/ }).click();
  await press(page, "Forget");
  await page.getByText("The library is empty").waitFor();
});

test("markup in a tag or a file name is shown as text", async (t) => {
  const markup = "<img src=x onerror=alert(1)><b>bold";
  const path = join(folder(), `${markup}.flac`);
  const tags = ["title", "artist", "album"].flatMap((tag) => ["-metadata", `${tag}=${markup}`]);
  ffmpeg("-i", sample("music/greensleeves.ogg"), ...tags, path);
  const page = await open(t, browser, (await serve([path])).link);
  await choose(page, path);
  await press(page, `Play ${markup}`);
  assert.equal(await page.locator(".result strong").innerText(), markup);
  assert.equal(await page.locator("b, img[src=x]").count(), 0);
  await go(page, "Library");
  assert.equal(await page.locator(".row strong").innerText(), markup);
  assert.equal(await page.locator("b, img[src=x]").count(), 0);
});

test("a list of 500,000 tracks holds only the rows in sight, and reaches its end", async (t) => {
  const page = await open(t, browser, (await serve([sample("clip.opus")])).link);
  const total = 500_000;
  await page.route("**/api/tracks?*", (route) => {
    const skip = Number(new URL(route.request().url()).searchParams.get("skip"));
    const track = (_, at) => ({ id: 1, path: `/m/No. ${skip + at + 1}.mp3`, duration: 9, codec: "mp3" });
    return route.fulfill({ json: { total, tracks: Array.from({ length: 100 }, track) } });
  });
  await go(page, "Library");
  await page.getByText("No. 1", { exact: true }).waitFor();
  await page.locator(".long-list").evaluate((list) => list.scrollTo(0, list.scrollHeight));
  const last = await page.getByText(`No. ${total}`).boundingBox();
  assert.ok(last.y > 0 && last.y < page.viewportSize().height);
  assert.ok((await page.locator(".row").count()) < 40);
});

test("the list is filtered by words, and the map plays what is clicked", async (t) => {
  const page = await open(t, browser, `${(await serve([sample("music")])).link}#/library`);
  await page.getByRole("searchbox").fill("JOY box");
  await page.getByText("1 track", { exact: true }).waitFor();
  assert.match(await page.locator(".row").innerText(), /music box/i);

  await go(page, "Map");
  const map = page.getByRole("application");
  await map.press("Enter");
  await playing(page);
  await page.keyboard.press("Space");
  await page.getByRole("button", { name: "Zoom out" }).click();
  const ring = await page.locator(".ring.sounding").boundingBox();
  await page.mouse.click(ring.x + ring.width / 2, ring.y + ring.height / 2);
  await page.getByRole("button", { name: "Pause" }).waitFor();
});
