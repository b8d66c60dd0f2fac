import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { choose, ffmpeg, folder, launch, open, playing, press, sample, saved, serve } from "./harness.js";

const [server, browser] = [await serve([sample("music")]), await launch()];
const [greensleeves, grace] = [sample("music/greensleeves.ogg"), sample("music/amazing-grace.opus")];
const set = join(folder(), "set.flac");
const inputs = [
  "-t",
  "20",
  "-i",
  greensleeves,
  "-f",
  "lavfi",
  "-i",
  "anoisesrc=d=20:a=0.1:seed=1",
  "-i",
  grace,
];
ffmpeg(...inputs, "-filter_complex", "concat=n=3:v=0:a=1", set);
const tool = (t, name) => open(t, browser, `${server.link}#/tools?tool=${name}`);

test("a set gives its tracklist, with what is unknown, and a CUE sheet", async (t) => {
  const page = await tool(t, "tracklist");
  await choose(page, set, "Choose a recording");
  assert.match(await page.locator(".plays").innerText(), /^Greensleeves.*Unknown.*Amazing Grace/s);
  const sheet = await saved(page, "CUE sheet");
  assert.equal(sheet.name, "set.cue");
  assert.equal(sheet.bytes.toString(), server.print("scan", set, "--format", "cue"));
});

test("two files show what they share", async (t) => {
  const page = await tool(t, "compare");
  await choose(page, set, "Choose the first file");
  await choose(page, grace, "Choose the second file");
  await page.getByText(/Offset -(39\.9|40\.0)/).waitFor();
});

test("what recurs in a recording is listed", async (t) => {
  const air = join(folder(), "air.flac");
  const noise = "anoisesrc=d=6:seed=1,asplit[a][b];anoisesrc=d=6:seed=2[c];[a][c][b]concat=3:0:1";
  ffmpeg("-filter_complex", noise, air);
  const page = await tool(t, "tracklist");
  await page.getByLabel("List what recurs").check();
  await choose(page, air, "Choose a recording");
  assert.match(await page.locator(".plays").innerText(), /Repeat 1\s+0:00 – 0:06\s+0:12 – 0:18/);
});

test("a playlist drifts to its ending, plays, and is saved", async (t) => {
  const page = await tool(t, "playlist");
  for (const [verb, words] of [
    ["Add a track", "minuet"],
    ["Choose an ending", "greensleeves"],
  ]) {
    await press(page, verb);
    await page.getByRole("searchbox").fill(words);
    await page.getByRole("dialog").getByRole("button", { name: words }).click();
  }
  await page.locator(".row").last().getByText("Greensleeves").waitFor();
  assert.match(
    (await saved(page, "M3U8")).bytes.toString(),
    /^#EXTM3U\n.*\n.*minuet\.flac\n(.*\n)*.*greensleeves\.ogg\n$/,
  );
  await press(page, "Play");
  await playing(page);
  await press(page, "Next track");
  await page
    .locator(".row")
    .nth(1)
    .getByRole("button", { name: /^Pause/ })
    .waitFor();
});

test("a copy that arrives in a folder is indexed by itself, and found as a duplicate", async (t) => {
  const music = folder("music");
  ffmpeg("-i", greensleeves, join(music, "best.flac"));
  const page = await open(t, browser, `${(await serve([music])).link}#/library`);
  ffmpeg("-i", greensleeves, "-b:a", "48k", join(music, "copy.mp3"));
  await page.getByText(/^2 tracks/).waitFor();
  await page.goto(page.url().replace("library", "tools?tool=duplicates"));
  await press(page, "Find duplicates");
  assert.match(await page.locator(".copies").innerText(), /best\.flac\s+Best.*copy\.mp3/s);
});

test("an album that is a copy is one finding, and what it lacks and holds can be listed", async (t) => {
  const [albums, backup, unnamed] = ["albums", "backup", "unnamed"].map((name) => folder(name));
  for (const [name, source] of Object.entries({ one: greensleeves, two: grace })) {
    ffmpeg("-i", source, join(albums, `${name}.flac`));
    ffmpeg("-i", source, "-b:a", "64k", join(backup, `${name}.mp3`));
  }
  ffmpeg("-i", grace, "-t", "8", join(unnamed, "a.mp3"));
  ffmpeg("-i", sample("music/minuet.flac"), join(unnamed, "b.mp3"));
  const page = await open(t, browser, `${(await serve([albums, backup])).link}#/tools?tool=duplicates`);
  await press(page, "Find duplicates");
  assert.match(
    await page.locator(".copies").innerText(),
    /albums\S+\s+Best.*backup\S+\s+Copy.*All 2 tracks/s,
  );

  await page.getByText("More options").click();
  await page.getByLabel("Look only in this folder").fill(albums);
  await page.getByLabel("List instead").fill(backup);
  await press(page, "Find duplicates");
  await page.getByText("2 items that the other folder does not replace").waitFor();
  assert.match(await page.locator(".copies").first().innerText(), /one\.flac.*one\.mp3.*is better/s);

  await page.locator("input[webkitdirectory]").setInputFiles(unnamed);
  await page.getByText("You have 1 of 2 files").waitFor();
});
