// The main paths in Firefox. The other files go into detail, in Chromium.

import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { open, skip } from "./support/firefox.mjs";
import { host, policy } from "./support/host.mjs";
import { folder } from "./support/server.mjs";
import { copy, fixture, gate } from "./support/service.mjs";
import { exported, fileHost } from "./support/static.mjs";

/** Opens the playground on the agent of `fixture`. */
async function mocked(t, options) {
  const { service, dir } = await fixture(t, options);
  const server = await copy(t, { dir });
  return { service, ...(await open(t, `${server.url}/#token=${server.token}`)) };
}

describe("in Firefox", { skip }, () => {
  test("a run calls tools, asks before a write, streams Markdown and stops, and Health counts it", async (t) => {
    const held = gate();
    const answer = { text: ["It is **sa", held, "ved**.\n\n| Id |\n|---|\n| 7 |\n\n```js\nlet a = 1;\n```"] };
    const replies = [{ calls: [{ name: "look" }, { name: "save" }] }, answer, { text: "Half", stall: true }];
    const { service, send, click, press, see, done, shot } = await mocked(t, { replies });
    await send("Save it.");
    await see("Allow save?");
    assert.equal(service.to("/save").length, 0);
    await shot("approval");
    await click("Allow");
    await see("It is", ".markdown");
    held.open();
    await done();
    await see("saved", ".markdown strong");
    await see("7", ".markdown td");
    assert.deepEqual([service.to("/look").length, service.to("/save").length], [1, 1]);

    await send("More.");
    await see("Half", ".markdown");
    await press("Shift", "F8");
    assert.equal(await service.to("/v1/chat").at(-1).closed, false);
    await shot("run");

    await click("Health");
    await see("2 runs", ".health");
    await shot("health");
  });

  test("break, edit, fork, compare, reload from IndexedDB, and open the link in a clean profile", async (t) => {
    const server = await copy(t, {});
    const { page, control, send, see, click, press, type, node, done, shot } = await open(t, `${server.url}/?agent=order-desk#token=${server.token}`);
    await see("search_order", ".inspector");
    await click("Break");
    await click("Before Act");
    await shot("menu");
    await press("Escape");
    await send("Where is SF123?");
    await see("Paused before Act");
    await press("F8");
    await done();
    await node("✓ 200").click();
    await click("Edit and fork");
    await type("Result", '{"id": "SF123", "status": "shipped"}');
    await shot("edit");
    await click("Apply");
    await see("SF123 is shipped.", ".chat");
    await done();
    await click("Compare");
    await see("The first difference", "dialog");
    await shot("compare");

    await page.reload();
    await see("SF123 is shipped.", ".chat");
    await click("Share");
    const guest = await open(t, await control("Link").map((field) => field.value).wait());
    await guest.see("SF123 is shipped.", ".chat");
    await guest.see("Branch 2 of 2");
  });

  test("a JavaScript tool that is typed in the Agent tab is saved and runs, and a dataset is scored", async (t) => {
    const { page, click, press, type, see, send, shot } = await mocked(t, { agent: { tools: [] } });
    await click("Agent");
    await see("Saved on disk");
    await click("YAML");
    await page.evaluate(() => {
      const area = document.activeElement;
      const at = area.value.indexOf("[]") + 1;
      area.setSelectionRange(at, at);
    });
    await page.keyboard.type('{"name": "add", "js": "() => 40 + 2"}');
    await press("Control", "s");
    await see("1 tool", ".inspector");
    await shot("editor");
    await click("Chat");
    await send("call add");
    await see("Result: 42", ".chat");

    await click("Evaluate");
    const file = join(folder({ "cases.csv": "input,__expected\ncall add,contains:41" }), "cases.csv");
    await (await page.waitForSelector(".evaluate [type=file]")).uploadFile(file);
    await type("__expected of case 1", "contains:42");
    await shot("cases");
    await click("Run");
    await click("Start");
    await see("✓ Passed", "[aria-label=Results]");
    await shot("evaluate");
  });

  test("a lesson on a static site is passed offline, at phone size", async (t) => {
    const site = await fileHost(t, await exported());
    const { page, click, type, see, shot } = await open(t, `${site.url}/learn/`, { width: 390, height: 800 });
    await see("The lessons now work offline");
    site.stop();
    await page.goto(`${site.url}/learn/the-loop`);
    const move = async (name) => {
      await click(name);
      await page.waitForSelector("#step[aria-disabled=false]");
    };
    await move("Part 3");
    await move("Step");
    await type("What you write", "Thought: Ask.\nAction: weather[Lima]");
    await shot("lesson");
    await move("Send as the model");
    await move("Run");
    await type("What you write", "Thought: Done.\nAction: Finish[19 °C]");
    await move("Send as the model");
    await see("Checkpoint passed");
  });

  test("the element and the API run from another origin under the documented policy, in the page and on the server", async (t) => {
    const tools = [{ name: "add", js: "() => 40 + 2" }];
    const [{ dir }, app] = [await fixture(t, { agent: { tools } }), await host(t)];
    const server = await copy(t, { dir, args: ["--allow-origin", app.url] });
    const [script, agent] = [`${server.url}/loopscope.js`, `${server.url}/agents/test.yaml`];
    app.policy = `${policy(server.url)} ${server.url.replace("http", "ws")}; img-src 'self'`;
    app.pages["/"] = `<!doctype html><title>App</title><script type="module" src="${script}"></script><loop-scope agent="${agent}" view="both"></loop-scope>`;
    const { page, control, send, click, see, shot } = await open(t, `${app.url}/#token=${server.token}`);
    await control("Message").wait();
    await page.$eval("loop-scope", (element) => void element.addTool({ name: "title", execute: () => document.title }));
    await send("call title");
    await click("Allow");
    await see("Result: App");
    await shot("element");
    for (const remote of [false, true]) {
      const ask = async (script, options) => (await (await import(script)).createAgent(options)).prompt("call add");
      assert.equal((await page.evaluate(ask, script, { agent, remote })).answer, "Result: 42");
    }
  });
});
