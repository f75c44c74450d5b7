// <loop-scope> and the JavaScript API, as the server serves them to another app.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { example, open, skip } from "./support/browser.mjs";
import { embedded, host, policy } from "./support/host.mjs";
import { folder, loopscope, serve } from "./support/server.mjs";
import { KEY } from "./support/service.mjs";

const calls = (...names) => ({ calls: names.map((name) => ({ name })) });

/** Reloads once the page's IndexedDB holds `texts`. */
async function reloadOnceStored(page, ...texts) {
  const stored = async () => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open((await indexedDB.databases())[0].name));
    return `${await result(database.transaction("entries").objectStore("entries").getAll())}`;
  };
  for (const text of texts) while (!(await page.evaluate(stored)).includes(text));
  await page.reload();
}

async function workersEnd(page) {
  while (page.workers().length) await page.workers()[0].waitForEvent("close");
}

test("from another origin, the API uses the server's key and the page's cookies, and loads no UI", { skip }, async (t) => {
  const tools = [{ name: "me", http: { method: "GET", url: "/api/me" } }, { name: "add", js: "() => 40 + 2" }];
  const loaded = [];
  const before = (page) => page.context().on("request", (request) => loaded.push(request.url()));
  const { page, url, service } = await embedded(t, { replies: [calls("me", "add", "title"), "Done."] }, "", { agent: { tools }, before });
  const { answer, turns } = await page.evaluate(async (agent) => {
    const tools = [{ name: "title", annotations: { readOnlyHint: true }, execute: () => document.title }];
    return (await globalThis.loopscope.createAgent({ agent, tools })).prompt("Go.");
  }, url);
  assert.deepEqual([answer, ...turns[0].tool_calls.map(({ result }) => result)], ["Done.", "Cookie: user=ada", "42", "App"]);
  assert.equal(service.to("/v1/chat")[0].headers.authorization, `Bearer ${KEY}`);
  assert.equal(new URL(page.url()).hash, "");
  assert.deepEqual(loaded.filter((url) => /element_bg|yaml|\.css/.test(url)), []);
});

test("a fragment that is the app's own stays, and only the right token unlocks the key", { skip }, async (t) => {
  const { page, url, server } = await embedded(t, {}, "", { fragment: "#token=reset-my-password" });
  const ask = (token) => page.evaluate(async (options) => (await globalThis.loopscope.createAgent(options)).prompt("Hi."), { agent: url, token });
  assert.match((await ask()).reason, /MODEL_KEY.*`token`/);
  assert.match((await ask("wrong")).reason, /launch token/);
  assert.equal((await ask(server.token)).answer, "Hello.");
  assert.equal(new URL(page.url()).hash, "#token=reset-my-password");
});

test("behind the app's own login, a reverse proxy adds the token and the page has none", { skip }, async (t) => {
  const headers = [];
  const before = (page) => page.context().on("request", (request) => headers.push(request.headers().authorization));
  const { page, send, see, service } = await embedded(t, {}, `<loop-scope agent="AGENT"></loop-scope>`, { mounted: true, before });
  await send("Hi.");
  await see("Hello.");
  assert.equal(service.to("/v1/chat")[0].headers.authorization, `Bearer ${KEY}`);
  assert.deepEqual(headers.filter(Boolean), []);
  await page.context().clearCookies();
  await send("Again.");
  await see(/answered 401/);
  assert.equal(service.to("/v1/chat").length, 1);
});

test("with `remote`, the conversation runs on the server and the page loads no loop", { skip }, async (t) => {
  const loaded = [];
  const before = (page) => page.context().on("request", (request) => loaded.push(request.url()));
  const { page, see } = await embedded(t, { replies: [calls("title"), "Done."] }, `<loop-scope agent="AGENT" remote></loop-scope>`, { before });
  const { turns } = await page.locator("loop-scope").evaluate((element) => {
    element.addTool({ name: "title", annotations: { readOnlyHint: true }, execute: () => document.title });
    return element.prompt("Go.");
  });
  assert.equal(turns[0].tool_calls[0].result, "App");
  await page.reload();
  await see("Done.");
  assert.deepEqual(loaded.filter((url) => /worker-lean|proxy/.test(url)), []);
});

test("a public server's visitor attaches with the same lines, and gets only what the server shows", { skip }, async (t) => {
  const agent = { tools: [{ name: "long", page: true, read_only: true }, { name: "broken", mocks: [{ error: "An internal detail." }] }] };
  const replies = ["Hello.", calls("long", "broken"), "Done."];
  const options = { agent, fragment: "", args: ["--public", "--daily-budget", "1000000tokens"] };
  const { page, url, send, see, sent } = await embedded(t, { replies }, `<loop-scope agent="AGENT"></loop-scope>`, options);
  await send("Hi.");
  await see("Hello.");
  await see("The agent is ready.");
  const warned = page.waitForEvent("console", (message) => /doesn't call undeclared.*\n- \{"name":"undeclared","page":true\}/.test(message.text()));
  const { answer, turns } = await page.evaluate(async (agent) => {
    const tools = ["long", "undeclared"].map((name) => ({ name, execute: () => "x".repeat(1000) }));
    return (await globalThis.loopscope.createAgent({ agent, tools })).prompt("Go.");
  }, url);
  assert.deepEqual([answer, ...turns[0].tool_calls.map(({ result }) => result)], ["Done.", "x".repeat(1000), "Failed."]);
  await warned;
  assert.deepEqual((await sent(2)).tools.map((tool) => tool.function.name), ["long", "broken"]);
  await assert.rejects(page.evaluate((agent) => globalThis.loopscope.createAgent({ agent, variables: { a: 1 } }), url), /takes no `hooks` or `variables`/);
  await page.reload();
  await see("Hello.");
  assert.equal(await page.getByText("Open in debugger").count(), 0);
});

test("on a public server, the owner's element gets the whole agent", { skip }, async (t) => {
  const options = { args: ["--public", "--daily-budget", "1tokens"] };
  const { send, see } = await embedded(t, {}, `<loop-scope agent="AGENT"></loop-scope>`, options);
  await send("Hi.");
  await see("Hello.");
});

test("two elements each keep their conversation through a reload, and take neither focus nor scroll", { skip }, async (t) => {
  const body = `<input autofocus aria-label="Own">${"<br>".repeat(80)}${`<loop-scope agent="AGENT"></loop-scope>`.repeat(2)}`;
  const { page, see } = await embedded(t, { replies: ({ json }) => `Echo ${json.messages.at(-1).content}` }, body);
  const elements = page.locator("loop-scope");
  for (const index of [0, 1]) await elements.nth(index).evaluate((element, index) => element.prompt(`number ${index}`), index);
  await see("Echo number 1");
  assert.deepEqual(await page.evaluate(() => [scrollY, document.activeElement.localName]), [0, "input"]);
  await reloadOnceStored(page, "Echo number 0", "Echo number 1");
  for (const index of [0, 1]) await see(`Echo number ${index}`, elements.nth(index));
  await elements.first().getByRole("button", { name: "New" }).click();
  await page.getByText("Echo number 0").waitFor({ state: "detached" });
  assert.equal((await elements.first().evaluate((element) => element.prompt("more"))).answer, "Echo more");
});

test("the page gives the element variables, labels, a theme and tools, and hears its events", { skip }, async (t) => {
  const labels = JSON.stringify({ Send: "Senden", Allow: "Ja", "Allow {tool}?": "{tool} erlauben?" });
  const body = `<loop-scope agent="AGENT" view="both" variables='{"who": "Ada"}' labels='${labels}'></loop-scope>`;
  const { page, composer, click, see, sent, done, shot } = await embedded(t, { replies: [calls("save"), "Saved."] }, body, { agent: { instructions: "Help {{who}}." }, colorScheme: "dark" });
  const element = page.locator("loop-scope");
  await composer.fill("Go.");
  await element.evaluate((element) => {
    element.addTool({ name: "save", execute: () => `${"long ".repeat(100)}THE END` });
    globalThis.ended = new Promise((resolve) => document.addEventListener("loopscope-end", ({ detail }) => resolve(detail)));
    document.adoptedStyleSheets = [new CSSStyleSheet()];
    document.adoptedStyleSheets[0].replaceSync("loop-scope { --ink: #fed } loop-scope::part(message) { border-radius: 1px } button { display: none }");
  });
  await click("Senden");
  await see("save erlauben?");
  await element.evaluate((element) => void (element.variables = { who: "Bo" }));
  await click("Ja");
  await done();
  assert.equal((await page.evaluate(() => globalThis.ended)).answer, "Saved.");
  assert.deepEqual([await sent(1), await sent(2)].map(({ messages }) => messages[0].content), ["Help Ada.", "Help Bo."]);
  const style = await page.locator("[part=message]").evaluate((message) => [getComputedStyle(message).color, getComputedStyle(message).borderRadius]);
  assert.deepEqual(style, ["rgb(255, 238, 221)", "1px"]);
  await page.locator("[part=tool]").click();
  await see("THE END");
  await shot("element-both");
});

test("after a reload, a call still asks for approval and an interrupted run can go on", { skip }, async (t) => {
  const before = (page) =>
    page.addInitScript(() => addEventListener("DOMContentLoaded", () => document.querySelector("loop-scope").addTool({ name: "save", execute: () => "kept" })));
  const replies = [calls("save"), { stall: true }, "Saved."];
  const { page, see, click, sent, shot } = await embedded(t, { replies }, `<loop-scope agent="AGENT" view="canvas"></loop-scope>`, { before });
  await page.locator("loop-scope").evaluate((element) => void element.prompt("Go.").catch(() => {}));
  await see("Allow save?");
  await shot("element-canvas");
  await reloadOnceStored(page, "calls");
  await click("Allow");
  await sent(2);
  await reloadOnceStored(page, "kept");
  await click("Continue");
  await see("Saved.", page.getByRole("listbox"));
  assert.equal((await sent(3)).messages.at(-1).content, "kept");
});

/** In kB after brotli: everything up to the first answer. */
test("a corner button loads nothing until it is opened, and works by keyboard on a phone", { skip }, async (t) => {
  const { page, see, shot } = await embedded(t, {}, `<loop-scope agent="AGENT" corner></loop-scope>`, { viewport: { width: 360, height: 640 } });
  const button = page.getByRole("button", { name: "Chat" });
  await button.waitFor();
  assert.deepEqual(page.workers(), []);
  await button.press("Enter");
  await page.locator("textarea:focus").waitFor();
  await page.keyboard.type("Hi.\n");
  await see("Hello.");
  await shot("element-corner");
  await page.keyboard.press("Escape");
  await page.getByText("Hello.").waitFor({ state: "hidden" });
  await page.locator("button[aria-expanded=false]:focus").waitFor();
});

test("an agent that doesn't load says why, and the element recovers", { skip }, async (t) => {
  const { page, url, see, send, shot } = await embedded(t, {}, `<loop-scope agent="/missing.yaml"></loop-scope>`);
  await see(/missing.yaml answered 404/, page.getByRole("alert"));
  await shot("element-failed");
  await workersEnd(page);
  const element = page.locator("loop-scope");
  await element.evaluate((element) => element.setAttribute("variables", "{oops"));
  await see("must be a JSON object");
  await element.evaluate((element, agent) => void Object.assign(element, { agent, variables: {} }), url);
  await send("Hi.");
  await see("Hello.");
});

test("two lines run an example, whose run opens in the debugger and plays as a recording", { skip }, async (t) => {
  const app = await host(t);
  const server = await serve({ args: ["--allow-origin", app.url] });
  t.after(server.stop);
  const script = `<script type="module" src="${server.url}/loopscope.js"></script>`;
  app.policy = policy(server.url);
  app.pages["/"] = `${script}<loop-scope agent="${server.url}/agents/order-desk.yaml" view="chat"></loop-scope>`;
  app.pages["/blog"] = `${script}<loop-scope recording="run.jsonl"></loop-scope>`;
  const { page, send, see, click, composer, done, shot } = await open(t, app.url, { viewport: { width: 1000, height: 520 } });
  await send("Where is SF123?");
  await see("SF123 is delivered.");
  await page.getByRole("button", { name: "Send", exact: true }).waitFor();
  await shot("element-chat");
  const [playground] = await Promise.all([page.context().waitForEvent("page"), click("Open in debugger")]);
  await see("SF123 is delivered.", playground);

  app.pages["/run.jsonl"] = await page.locator("loop-scope").evaluate((element) => element.export());
  await page.goto(`${app.url}/blog`);
  await done();
  await composer.waitFor({ state: "hidden" });
  await shot("element-recording");
  await page.getByRole("slider").fill("0");
  const answer = page.getByRole("region", { name: "Chat" }).getByText("SF123 is delivered.");
  await answer.waitFor({ state: "detached" });
  await page.getByRole("slider").press("End");
  await answer.waitFor();
});

test("a static site's element runs under a sub-path, with no server", { skip }, async (t) => {
  const dir = folder();
  assert.equal((await loopscope(["export", join(dir, "site")])).code, 0);
  const app = await host(t, dir);
  const { agents } = await (await fetch(`${app.url}/site/site.json`)).json();
  const agent = `site/${agents.find(({ name }) => name === "order-desk").url}`;
  app.pages["/"] = `<script type="module" src="site/loopscope.js"></script><loop-scope agent="${agent}" backend="off"></loop-scope>`;
  const { send, see } = await open(t, app.url);
  await send("Where is SF123?");
  await see("SF123 is delivered.");
  await see("Open in debugger");
});

test("removing elements ends their workers and frees them, even in the middle of a run", { skip }, async (t) => {
  const { page, url, service } = await embedded(t, { replies: [{ text: "Still", stall: true }] }, "<main></main>");
  await page.evaluate(async (agent) => {
    globalThis.gone = [];
    for (let count = 0; count < 200; count++) {
      const element = Object.assign(document.createElement("loop-scope"), { agent });
      element.setAttribute("view", "both");
      document.body.append(element);
      // Most go while they are still loading; bench/embed.mjs waits for each.
      if (count % 50 === 0) {
        element.prompt("Hi.").catch(() => {});
        await new Promise((resolve) => element.addEventListener("loopscope-event", ({ detail }) => detail.delta && resolve()));
      } else if (count % 10 === 0) await new Promise((resolve) => setTimeout(resolve));
      element.remove();
      globalThis.gone.push(new WeakRef(element));
    }
  }, url);
  await Promise.all(service.to("/v1/chat").map(({ closed }) => closed));
  await workersEnd(page);
  while ((await page.evaluate(() => globalThis.gone.filter((element) => element.deref()).length)) > 1) await page.requestGC();
});

test("Embed gives the agent's two lines beside a live preview", { skip }, async (t) => {
  const { page, server, dialog, click, see, shot } = await example(t, "calculator");
  await see("calculator", page.getByRole("heading"));
  await click("Embed");
  await dialog.getByRole("combobox").selectOption("both");
  await see(`<loop-scope agent="${server.url}/agents/calculator.json" view="both"></loop-scope>`);
  await dialog.getByRole("textbox", { name: "Message" }).fill("calculate 6 * 7");
  await page.keyboard.press("Enter");
  await see("The result is 42.", dialog.getByRole("region", { name: "Chat" }));
  await shot("embed");
  await click("Close");
  await page.locator("loop-scope").waitFor({ state: "detached" });
});
