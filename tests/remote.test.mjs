// What a public server shows and refuses, and the playground on a server's conversations.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open, skip } from "./support/browser.mjs";
import { folder, loopscope, serve } from "./support/server.mjs";
import { PAGE, copy, fixture, gate, publicly } from "./support/service.mjs";

test("a public server doesn't start unless it is bounded", async (t) => {
  const { dir: unpriced } = await fixture(t, { agent: ({ model }) => ({ model }) });
  const notes = join(folder({ "notes.txt": "My notes.\n" }), "notes.txt");
  const cases = [
    [["--host", "0.0.0.0"], /--allow-origin.*--daily-budget/],
    [["--public", "--allow-origin", PAGE], /--daily-budget/],
    [["--public", "--daily-budget", "1usd"], /--allow-origin/],
    [["--daily-budget", "1usd"], /need --public/],
    [publicly("5"), /with its unit/],
    [publicly("1usd"), /coder can't be published.*--publish/],
    [publicly("1usd", "--publish", "nobody"), /no agent called nobody/],
    [[unpriced, ...publicly("1usd")], /No price is known for mock/],
    [["--database", notes], /not a database/],
  ];
  for (const [args, pattern] of cases) {
    const { code, stderr } = await loopscope(["serve", "--port", "0", "--no-open", ...args]);
    assert.equal(code, 2, args.join(" "));
    assert.match(stderr, pattern);
  }
  assert.equal(readFileSync(notes, "utf8"), "My notes.\n");
});

test("visitors get the published agents' cards, and none of the owner's routes", async (t) => {
  const server = await copy(t, { args: publicly("1usd", "--publish", "order-desk") });
  const get = (path, options) => fetch(server.url + path, options);
  assert.deepEqual((await (await get("/site.json")).json()).agents.map(({ name }) => name), ["order-desk"]);
  assert.deepEqual(Object.keys(await (await get("/agents/order-desk.yaml")).json()), ["name", "description", "prompts", "tools", "published"]);
  assert.match(await (await get("/agents/order-desk.yaml", { headers: server.as() })).text(), /instructions:/);
  assert.deepEqual(await (await get("/health")).json(), { status: "ok" });
  const refusals = [
    [404, "/agents/coder.json"],
    [404, "/api/agents/coder/ws"],
    [401, "/api/outbox"],
    [401, "/api/proxy", { method: "POST" }],
    [401, "/api/grants", { method: "POST" }],
    [401, "/api/ws", { headers: { authorization: "Bearer stale" } }],
    [403, "/api/ws", { headers: { origin: "https://other.example" } }],
  ];
  for (const [status, path, options] of refusals) assert.equal((await get(path, options)).status, status, path);
  const { answer, scripted } = await server.chat({ input: "Where is SF125?" }, { from: "192.0.2.1", headers: { origin: PAGE } });
  assert.deepEqual([answer, scripted], ["SF125 is packing.", true]);
});

test("a public server warns of a page tool that only a page describes", async (t) => {
  const { dir } = await fixture(t, { agent: { tools: [{ name: "paint", page: true }] } });
  await (await copy(t, { dir, args: publicly("1usd") })).seen(/page tool "paint" of test has no `description`/);
});

test("a private server makes its database on first use, and takes up a changed file", async (t) => {
  const [{ service, dir }, home] = [await fixture(t), folder()];
  const unused = await serve({ env: { LOOPSCOPE_DATABASE: "", XDG_DATA_HOME: home, HOME: home } });
  await unused.stop();
  assert.ok(!existsSync(join(home, "loopscope")));

  const server = await copy(t, { dir });
  const { conversation } = await server.chat({ input: "one" });
  writeFileSync(join(dir, "test.yaml"), JSON.stringify({ model: service.model, instructions: "Be brief." }));
  await fetch(`${server.url}/site.json`);
  assert.equal((await server.chat({ input: "two", conversation })).answer, "Heard: one | two");
  assert.equal(service.requests.at(-1).json.messages[0].content, "Be brief.");
});

test("the playground runs an example on the server, and attaches to a chat that the API began", { skip }, async (t) => {
  const server = await copy(t, {});
  const { page, send, click, done, see, chat, dialog, node, inspector, shot } = await open(t, `${server.url}/#token=${server.token}`);
  await page.getByRole("combobox", { name: "Where conversations run" }).selectOption("On the server");
  await page.waitForURL(/on=server/);
  await see("Looks orders up", chat);
  await send("Where is order SF124?");
  await page.getByRole("button", { name: "Allow", exact: true }).waitFor();
  await page.reload();
  await click("Allow");
  await done();
  assert.equal((await (await fetch(`${server.url}/api/outbox`)).json()).length, 1);
  await node("search_order").last().click();
  await see("SF124", inspector);
  await shot("remote");

  await server.chat({ input: "Where is SF125?" });
  await click("History");
  await dialog.getByRole("button", { name: /Where is SF125/ }).click();
  await see("SF125 is packing.", chat);
});

test("a visitor's page keeps its conversation through a reload and a restart of the server", { skip }, async (t) => {
  const held = gate();
  const { dir } = await fixture(t, { replies: [{ text: ["One, ", held, "two."] }, "Three."] });
  const options = { dir, database: join(folder(), "server.sqlite"), args: publicly("1usd") };
  const server = await copy(t, options);
  const { page, send, done, see, chat, shot } = await open(t, server.url);
  await see("A test.", chat);
  await send("Count.");
  await see("One,", chat);
  await page.reload();
  await see("One,", chat);
  held.open();
  await done();

  server.child.kill("SIGTERM");
  await server.exited;
  await copy(t, { ...options, port: new URL(server.url).port });
  await send("Go on.");
  await done(2);
  assert.equal(await chat.getByText("One, two.").count(), 1);
  await shot("remote-visitor");
});

test("a visitor's playground offers only what the server grants, and a double click allows one call", { skip }, async (t) => {
  const { dir, service } = await fixture(t);
  const server = await copy(t, { dir, args: publicly("1usd") });
  const { page, send, see, node, inspector, click, done, shot } = await open(t, `${server.url}/?page=health`);
  await see("Only the server's owner can see or change the agent.");
  await send("call save save");
  const allow = page.getByRole("button", { name: "Allow", exact: true });
  await allow.waitFor();
  await node("Calling.").click();
  await see("Tool call", inspector);
  const granted = ["New", "Allow", "Deny", "Follow up", "Steer", "Continue", "Stop", "Follow the run", "−", "+", "Fit", "Replay", "◂", "▸", "✕"];
  const offered = await page.locator("button:visible:not([part=tool] *, [part=tool])").allInnerTexts();
  assert.deepEqual(offered.filter((text) => !granted.some((name) => text.endsWith(name))), []);
  await shot("remote-visitor-asked");

  await allow.click();
  await page.getByRole("region", { name: "Chat" }).getByText("✓").waitFor();
  await allow.dispatchEvent("click", { detail: 2 });
  await click("Deny");
  await done();
  assert.equal(service.to("/save").length, 1);
});

test("the playground is told that its token is refused, and shows an agent whose schema has a huge bound", { skip }, async (t) => {
  const huge = "{name: huge, description: Counts far., model: demo, output: {type: integer, maximum: 9223372036854775807}}";
  const server = await copy(t, { dir: folder({ huge }) });
  const { page, see, chat, errors } = await open(t, `${server.url}/?on=server#token=stale`);
  await see("needs the launch token");
  errors.length = 0;
  await page.goto(`${server.url}/?on=server#token=${server.token}`);
  await see("Counts far.", chat);
});

test("a page's hooks still hold after the server restarts", { skip }, async (t) => {
  const { dir, service } = await fixture(t);
  const options = { dir, database: join(folder(), "server.sqlite"), token: "one-token-for-both" };
  const server = await copy(t, options);
  const { page } = await open(t, `${server.url}/`);
  await page.evaluate(async (token) => {
    const hooks = { before_tool: () => ({ block: "Not today." }) };
    globalThis.agent = await (await import("/loopscope.js")).createAgent({ agent: "/agents/test.yaml", remote: true, token, hooks });
    await globalThis.agent.prompt("Hello.");
  }, server.token);
  server.child.kill("SIGTERM");
  await server.exited;
  await copy(t, { ...options, port: new URL(server.url).port });
  const { answer } = await page.evaluate(() => globalThis.agent.prompt("call look"));
  assert.match(answer, /Not today/);
  assert.deepEqual(service.to("/look"), []);
});

test("a visitor's conversation that AG-UI began takes up a changed file", async (t) => {
  const { dir, service } = await fixture(t);
  const options = { dir, database: join(folder(), "server.sqlite"), args: publicly("1usd") };
  const [first, headers] = [await copy(t, options), { "x-loopscope-visitor": "a-key-of-sixteen-or-more", "content-type": "application/json" }];
  const tools = [{ name: "paint", description: "Paint it blue.", parameters: { type: "object" } }];
  const body = JSON.stringify({ threadId: "t", runId: "r", messages: [{ id: "1", role: "user", content: "one" }], tools, context: [] });
  assert.match(await (await fetch(`${first.url}/api/agents/test/ag-ui`, { method: "POST", headers, body })).text(), /RUN_FINISHED/);
  const [{ id }] = await (await first.connect()).ask({ history: "" });
  first.child.kill("SIGTERM");
  await first.exited;

  const file = JSON.parse(readFileSync(join(dir, "test.yaml"), "utf8"));
  writeFileSync(join(dir, "test.yaml"), JSON.stringify({ ...file, instructions: "Be brief." }));
  const { status } = await (await copy(t, options)).chat({ input: "two", conversation: id }, { from: "192.0.2.1", headers });
  assert.deepEqual([status, service.requests.at(-1).json.messages[0].content], [200, "Be brief."]);
});
