// What bounds speed and doesn't depend on the clock: bytes downloaded, nodes, messages to the page and bytes stored.

import assert from "node:assert/strict";
import { test } from "node:test";
import { mocked, skip } from "./support/browser.mjs";
import { embedded } from "./support/host.mjs";

/** In kB after brotli: everything up to the first answer. */
const DOWNLOADS = [
  ["playground", 890],
  ["element", 795, `<loop-scope agent="AGENT"></loop-scope>`],
  ["API", 497, ""],
];

for (const [name, budget, body] of DOWNLOADS) {
  test(`the ${name} downloads at most ${budget} kB`, { skip }, async (t) => {
    const urls = new Set();
    const before = (page) => page.context().on("request", (request) => request.method() === "GET" && urls.add(request.url()));
    const { page, url, server, send, done } = await (body === undefined ? mocked(t, {}, { before }) : embedded(t, {}, body, { before }));
    if (body === undefined) await send("Hi.").then(() => done());
    else await page.evaluate(async (agent) => (document.querySelector("loop-scope") ?? (await globalThis.loopscope.createAgent({ agent }))).prompt("Hi."), url);
    const head = async (url) => (await fetch(url, { method: "HEAD", headers: { "accept-encoding": "br" } })).headers;
    const files = await Promise.all([...urls].filter((url) => url.startsWith(server.url)).map(head));
    if (!process.env.CI && !files.some((file) => file.has("content-encoding"))) return t.skip("This build compresses nothing");
    const size = Math.ceil(files.reduce((sum, file) => sum + Number(file.get("content-length")), 0) / 1000);
    t.diagnostic(`${name}: ${size} kB in ${files.length} files`);
    assert.ok(size > 10 && size <= budget, `${size} kB`);
  });
}

/** Counts what the worker posts to the page. */
const listen = (page) =>
  page.addInitScript(() => {
    const posted = (globalThis.posted = { messages: 0, events: 0, bytes: 0 });
    globalThis.Worker = class extends Worker {
      constructor(...all) {
        super(...all);
        this.addEventListener("message", ({ data }) => {
          posted.messages++;
          posted.events += JSON.parse(data).length;
          posted.bytes += data.length;
        });
      }
    };
  });

/** The characters in IndexedDB, once they include `last`. */
async function stored(last) {
  const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await result(indexedDB.open("loopscope"));
  for (;;) {
    const transaction = database.transaction(["entries", "wires"]);
    const text = (await Promise.all(["entries", "wires"].map((name) => result(transaction.objectStore(name).getAll())))).flat().join("");
    if (text.includes(last)) return text.length;
  }
}

const TURNS = 200;

test("200 turns cost a screenful of nodes and the same bytes each, and all can be found and selected", { skip }, async (t) => {
  let turn = 0;
  const replies = () => (++turn > TURNS ? "The end." : { text: `This is turn ${turn}.`, calls: [{ name: "look", arguments: { turn } }] });
  const agent = { limits: { turns: TURNS + 1 }, context: { window: 1_000_000 } };
  const { page, chat, send, done } = await mocked(t, { replies, routes: { "GET /look": { note: "x".repeat(1000) } } }, { agent, before: listen, viewport: { width: 1280, height: 800 } });
  await send("Go.");
  await done();
  await page.waitForFunction(() => document.querySelectorAll("*").length < 700);
  // The canvas is zoomed out to fit, and its last row is at its foot all the same.
  await page.waitForFunction(() => {
    const [pane, last] = [".canvas .pane", ".line:last-of-type .node"].map((it) => document.querySelector(it).getBoundingClientRect().bottom);
    return pane > last && pane - last < 90;
  });
  const { messages, events, bytes } = await page.evaluate(() => globalThis.posted);
  const kept = await page.evaluate(stored, "run_end");
  t.diagnostic(`${events} events, ${bytes} bytes posted, ${kept} stored`);
  // How many of them share a message depends on the machine.
  assert.ok(messages < events && events < 9 * TURNS, `${events} events in ${messages} messages`);
  assert.ok(bytes < 1500 * TURNS, `${bytes} bytes posted`);
  assert.ok(kept < 4500 * TURNS, `${kept} bytes stored`);

  const copied = await chat.evaluate((all) => (getSelection().selectAllChildren(all), `${getSelection()}`));
  assert.equal(copied.match(/This is turn \d+\./g).length, TURNS);
  assert.ok(await page.evaluate(() => (getSelection().empty(), globalThis.find("This is turn 7."))));
  // The browser's own Find goes to its match, and this function doesn't.
  await page.evaluate(() => getSelection().anchorNode.parentElement.scrollIntoView());
  await chat.getByRole("button", { name: "look 7 " }).waitFor();
});

test("of 100 calls at once, the chat has all and the canvas those on screen", { skip }, async (t) => {
  const calls = Array.from({ length: 100 }, (_, id) => ({ name: "look", arguments: { id } }));
  const { page, chat, node, send, done } = await mocked(t, { replies: [{ calls }, "Done."] });
  await send("Go.");
  await done();
  await chat.getByRole("button", { name: "look 99 " }).waitFor();
  await node("id: 99").waitFor();
  assert.ok((await page.locator(".node").count()) < 50);
  await page.getByRole("listbox", { name: "Steps" }).press("Home");
  await node("id: 0").waitFor();
});

test("a reply of 10,000 pieces reaches the page in a few messages, and twice at most", { skip }, async (t) => {
  const text = Array.from({ length: 10_000 }, (_, at) => (at % 50 ? "word " : "\n\nword "));
  const { page, send, done } = await mocked(t, { replies: [{ text }] }, { before: listen });
  await send("Go.");
  await done();
  const { messages, bytes } = await page.evaluate(() => globalThis.posted);
  t.diagnostic(`${messages} messages, ${bytes} bytes posted`);
  assert.ok(messages < 500, `${messages} messages`);
  assert.ok(bytes < 2.5 * text.join("").length, `${bytes} bytes posted`);
});

test("a message that is sent while the app is still loading is answered", { skip }, async (t) => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const before = (page) => page.route("**/loopscope-app_bg.wasm", (route) => held.then(() => route.continue()));
  const { composer, send, done, sent, shot } = await mocked(t, {}, { before });
  await send("Early.");
  await shot("loading");
  release();
  await done();
  assert.equal((await sent(1)).at(-1).content, "Early.");
  assert.deepEqual(await composer.evaluate((box) => [box.value, box.matches(":focus")]), ["", true]);
});
