// JavaScript tools and extensions, in the page and in the binary.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { mocked, skip } from "./support/browser.mjs";
import { mock } from "./support/mock.mjs";
import { places } from "./support/run.mjs";

const cases = JSON.parse(readFileSync(new URL("../crates/toolkit/tests/toolkit/script/cases.json", import.meta.url), "utf8"));
const runJs = { builtin: "run_js", timeout: 60 };
const runs = (code) => ({ name: "run_js", arguments: { code } });

for (const [place, options, run] of places) {
  describe(`in the ${place}`, options, () => {
    test("code gives its result or says what went wrong, and the sandbox works on after loops and hogs", async (t) => {
      const parameters = { type: "object" };
      const tools = cases.flatMap(({ js, timeout = 60 }, n) => (js ? { name: `js${n}`, parameters, js, timeout } : []));
      const turns = cases.map(({ js, code }, n) => [js ? { name: `js${n}`, arguments: { a: 2, b: 3 } } : runs(code)]);
      const told = await run(t, { tools: [...tools, runJs], limits: { turns: 100 } }, turns);
      assert.equal(told.length, cases.length);
      cases.forEach(({ js, code, is, fails }, n) => {
        if (fails) assert.match(told[n], new RegExp(fails), js ?? code);
        else assert.equal(told[n], is, js ?? code);
      });
    });

    test("code reaches no server", async (t) => {
      const target = await mock();
      t.after(target.stop);
      const url = JSON.stringify(`${target.url}/reached`);
      const ways = [`await fetch(${url})`, `await import(${url})`, `importScripts(${url})`, `new WebSocket(${url})`, `new Worker(${url})`];
      const told = await run(t, { tools: [runJs] }, [ways.map(runs)]);
      assert.equal(told.filter((text) => /ReferenceError/.test(text)).length, ways.length, told.join("\n"));
      assert.deepEqual(target.requests, []);
    });

    test("parallel calls each get their own result", async (t) => {
      const calls = [1, 2, 3, 4].map((n) => runs(`globalThis.n ??= ${n}; await new Promise((go) => setTimeout(go, 100 / n)); n`));
      assert.deepEqual(await run(t, { tools: [runJs] }, [calls]), ["1", "2", "3", "4"]);
    });

    test("an extension adds a tool, and its hook changes one call and blocks another", async (t) => {
      const js = `export default {
        tools: [{name: "double", execute: ({n}) => n * 2}],
        hooks: {before_tool: ({args}) => ({args: {n: args.n.valueOf() + 1}})},
      }`;
      const turns = [[{ name: "double", arguments: { n: 2 } }], [{ name: "double" }]];
      const [changed, blocked] = await run(t, { tools: [], extensions: [{ name: "twice", js }] }, turns);
      assert.equal(changed, "6");
      assert.match(blocked, /Blocked by twice: .*TypeError.*\(line 3\)/);
    });
  });
}

test("Stop ends an endless loop, and its worker", { skip }, async (t) => {
  const replies = [{ calls: [runs("for (;;);")] }, { calls: [runs("6 * 7")] }, "Done."];
  const { page, send, sent, click, done } = await mocked(t, { replies }, { agent: { tools: [{ ...runJs, timeout: 600 }] } });
  const started = page.waitForEvent("worker", (worker) => worker.url().endsWith("/sandbox.js"));
  await send("Go.");
  const worker = await started;
  const closed = new Promise((resolve) => worker.on("close", resolve));
  await click("Stop");
  await closed;
  await send("Again.");
  assert.equal((await sent(3)).at(-1).content, "42");
  await done();
});

test("an agent without JavaScript loads none of the engine", { skip }, async (t) => {
  const fetched = [];
  const before = (page) => page.context().on("request", (request) => fetched.push(request.url()));
  const { send, done } = await mocked(t, {}, { before });
  await send("Hi.");
  await done();
  assert.ok(fetched.some((url) => url.endsWith(".wasm")));
  assert.deepEqual(fetched.filter((url) => /sandbox|emscripten|ffi/.test(url)), []);
});
