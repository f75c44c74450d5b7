// Drives the playground in Chromium, which is found on PATH or named by CHROMIUM.

import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { mock } from "./mock.mjs";
import { serve } from "./server.mjs";

export const PATIENCE = Number(process.env.PATIENCE_MS ?? 30_000);

export const onPath = (...names) => process.env.PATH.split(delimiter).flatMap((dir) => names.map((name) => join(dir, name))).find(existsSync);
const executablePath = process.env.CHROMIUM ?? onPath("chromium", "chromium-browser", "google-chrome");

/** For a test's options. CI skips nothing. */
export const skip = !process.env.CI && !executablePath && "Chromium is not on PATH, and CHROMIUM is not set";

let launched;
after(async () => (await launched)?.close());

/** Opens `url` in a clean profile, or in `context`. The test fails if the page throws or breaks its CSP. */
export async function open(t, url, { context, before, ...options } = {}) {
  launched ??= chromium.launch({ executablePath, args: ["--disable-background-networking", "--no-proxy-server"] });
  const profile = context ?? (await (await launched).newContext({ viewport: { width: 1440, height: 900 }, ...options }));
  profile.setDefaultTimeout(PATIENCE);
  const page = await profile.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => /Content Security Policy|panicked/.test(message.text()) && errors.push(message.text()));
  t.after(async () => {
    await (context ? page : profile).close();
    assert.deepEqual(errors, []);
  });
  await before?.(page);
  await page.goto(url);
  return playground(page, errors);
}

/** Opens a built-in example on a server of its own. */
export async function example(t, name, options) {
  const server = await serve();
  t.after(server.stop);
  return { server, ...(await open(t, `${server.url}/?agent=${name}#token=${server.token}`, options)) };
}

/** Opens an agent whose model and tools are a mock. `look` reads and `save` writes. */
export async function mocked(t, script, { agent, files, ...options } = {}) {
  const service = await mock(script);
  const tools = [
    { name: "look", description: "Look.", parameters: { type: "object" }, http: { method: "GET", url: `${service.url}/look` } },
    { name: "save", description: "Save.", parameters: { type: "object" }, http: { method: "POST", url: `${service.url}/save` } },
  ];
  const server = await serve({ agents: { test: { name: "test", instructions: "Help.", model: service.model, tools, ...agent }, ...files } });
  t.after(() => (service.stop(), server.stop()));
  const sent = async (count) => (await service.received("/v1/chat", count)).json.messages;
  return { service, server, sent, ...(await open(t, `${server.url}/#token=${server.token}`, options)) };
}

function playground(page, errors) {
  const region = (name) => page.getByRole("region", { name });
  const composer = page.getByRole("textbox", { name: "Message", exact: true });
  const node = (text) => page.getByRole("listbox", { name: "Steps" }).getByRole("option").filter({ hasText: text });
  return {
    page,
    errors,
    composer,
    node,
    chat: region("Chat"),
    inspector: region("Inspector"),
    dialog: page.getByRole("dialog"),
    click: (name) => page.getByRole("button", { name, exact: true }).click(),
    see: (text, within = page) => within.getByText(text).first().waitFor(),
    /** Waits until `count` runs have their answer. */
    done: (count = 1) => node("✓ Done").nth(count - 1).waitFor(),
    async send(text, key = "Enter") {
      await composer.fill(text);
      await composer.press(key);
    },
    shot: (name) => page.screenshot({ path: shotPath(name) }),
  };
}

/** Pictures are left in tests/shots, for people to look at. */
export function shotPath(name) {
  const dir = fileURLToPath(new URL("../shots", import.meta.url));
  mkdirSync(dir, { recursive: true });
  return join(dir, `${name}.png`);
}
