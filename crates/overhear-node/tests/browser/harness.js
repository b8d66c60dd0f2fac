// Starts real servers and a real Chromium. OVERHEAR names the program, and CHROMIUM the browser.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
const PROGRAM = process.env.OVERHEAR ?? join(ROOT, "target/debug/overhear");
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "overhear-page-")));
const endings = [];

after(async () => {
  for (const end of endings.reverse()) await end();
  rmSync(scratch, { recursive: true });
});

export const sample = (name) => join(ROOT, "samples", name);
export const folder = (name = "folder") => mkdtempSync(join(scratch, `${name}-`));
export const ffmpeg = (...words) => execFileSync("ffmpeg", ["-v", "error", ...words]);

/** A server on a new database, in which `paths` are indexed. */
export async function serve(paths = [], options = []) {
  const db = folder("db");
  const print = (...words) => execFileSync(PROGRAM, ["--db", db, ...words], { stdio: "pipe" }).toString();
  if (paths.length) print("index", ...paths);
  const server = { db, print };
  server.start = async (address = "127.0.0.1:0") => {
    const env = { ...process.env, ...(server.token && { OVERHEAR_TOKEN: server.token }) };
    const words = ["--db", db, "--json", "serve", "--listen", address, ...options];
    const child = spawn(PROGRAM, words, { env, stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(child, "exit");
    server.stop = () => child.kill() && exited;
    const [line] = await once(createInterface(child.stdout), "line");
    return Object.assign(server, JSON.parse(line));
  };
  endings.push(() => server.stop());
  return server.start();
}

/** `microphone` is a file that the browser's microphone plays. */
export async function launch(microphone) {
  const args = ["--use-fake-device-for-media-stream", "--disable-quic", "--no-proxy-server"];
  args.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
  if (microphone) {
    const wav = join(folder(), "microphone.wav");
    ffmpeg("-i", microphone, wav);
    args.push(`--use-file-for-fake-audio-capture=${wav}%noloop`, "--use-fake-ui-for-media-stream");
  } else {
    args.push("--use-fake-ui-for-media-stream=deny");
  }
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath, args });
  endings.push(() => browser.close());
  return browser;
}

/** The test fails if the console shows an error that `expected` does not match. */
export async function open(test, browser, address, { expected, ...options } = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(60_000);
  const errors = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.stack));
  test.after(async () => {
    const unexpected = errors.filter((error) => !expected?.test(error));
    await page.context().close();
    assert.deepEqual(unexpected, []);
  });
  await page.addInitScript(() => {
    for (const type of ["loadstart", "seeking"]) {
      addEventListener(
        type,
        ({ target }) => Object.assign(target.dataset, { from: target.currentTime }),
        true,
      );
    }
  });
  await page.goto(address);
  return page;
}

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).first().click();
export const go = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();

export async function choose(page, path, name = "Choose a file") {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, name)]);
  await chooser.setFiles(path);
}

/** Waits until sound is really being played, and tells from which second and through which route. */
export async function playing(page) {
  const state = await page.waitForFunction(() => {
    const { paused, currentTime, src, dataset } = document.querySelector(".player audio");
    const from = Number(dataset.from);
    return !paused && currentTime > from + 0.1 && { from, form: src.split("/").pop() };
  });
  return state.jsonValue();
}

/** Presses a button that saves a file, and gives the file's name and bytes. */
export async function saved(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, name)]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}
