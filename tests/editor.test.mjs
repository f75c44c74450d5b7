// The Agent tab, the routes that it saves with, and the commands that start a new agent.

import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, relative } from "node:path";
import { test } from "node:test";
import { example, open, skip } from "./support/browser.mjs";
import { modern } from "./support/mcp.mjs";
import { mock } from "./support/mock.mjs";
import { folder, loopscope, serve } from "./support/server.mjs";

const desk = (model = "demo") => `# The front desk.
name: desk # short

model: ${JSON.stringify(model)}

# What it is told.
instructions: Help.

tools:
  # Sums.
  - builtin: calculator

limits:
  turns: 5 # few
`;
const shop = "model: demo\ntools:\n  - {name: a, http: {url: 'https://shop.example/a', headers: {X-Key: '${SHOP}'}}}\n";
const pets = {
  openapi: "3.1.0",
  servers: [{ url: "https://pets.example" }],
  paths: { "/pets": { get: { operationId: "list" }, post: { operationId: "add_pet" } } },
};

async function served(t, agents, options) {
  const server = await serve({ agents, ...options });
  t.after(server.stop);
  const path = (name) => join(server.dir, name);
  const call = async (method, route, body, token = server.token) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${server.url}/api/${route}`, { method, headers, body: body && JSON.stringify(body) });
    return { status: response.status, ...(await response.json()) };
  };
  return {
    ...server,
    path,
    call,
    disk: (name) => readFileSync(path(name), "utf8"),
    put: (name, text, base) => call("PUT", `files/${encodeURIComponent(name)}`, { text, base }),
  };
}

function refused({ status, error }, expected, pattern) {
  assert.match(error, pattern);
  assert.equal(status, expected);
}

/** Opens the Agent tab of `app`. */
async function editor(app) {
  const { page } = app;
  await app.click("Agent");
  const tab = page.getByRole("region", { name: "Agent", exact: true });
  const field = (name) => tab.getByRole("textbox", { name, exact: true });
  const holds = async (name, text) =>
    page.waitForFunction(([control, wanted]) => control.value.includes(wanted), [await field(name).elementHandle(), text]);
  const state = (text) => tab.getByRole("status").getByText(text).waitFor();
  const retype = async (from, to) => field("YAML").fill((await field("YAML").inputValue()).replace(from, to));
  return { ...app, tab, field, holds, state, retype };
}

const editing = async (t, site, options) => editor(await open(t, `${site.url}/#token=${site.token}`, options));

test("a save needs the token, and never overwrites a change made elsewhere", async (t) => {
  const site = await served(t, { desk: desk(), "plain.json": '{"model": "demo"}' });
  chmodSync(site.path("desk.yaml"), 0o640);
  const text = desk().replace("Help.", "Help more.");
  for (const [method, route] of [["GET", "desk"], ["PUT", "desk"], ["POST", "desk/check"]]) {
    refused(await site.call(method, `files/${route}`, method === "GET" ? undefined : { text, base: desk() }, "wrong"), 401, /token/);
  }
  refused(await site.put("desk", text), 409, /changed elsewhere/);
  refused(await site.put("desk", text, "name: older\n"), 409, /changed elsewhere/);
  refused(await site.put("desk", `${text}limts: {}\n`, desk()), 422, /^line 15: .*`limits`/);
  refused(await site.put("plain", "model: demo\n", '{"model": "demo"}'), 422, /must hold JSON/);
  assert.equal(site.disk("desk.yaml"), desk());

  const rivals = await Promise.all([text, text.replace("more", "less")].map((each) => site.put("desk", each, desk())));
  assert.deepEqual(rivals.map(({ status }) => status).sort((a, b) => a - b), [200, 409]);
  assert.equal(site.disk("desk.yaml"), rivals.find(({ status }) => status === 200).text);
  assert.equal(statSync(site.path("desk.yaml")).mode & 0o777, 0o640);
  assert.deepEqual(readdirSync(site.dir).sort(), ["desk.yaml", "plain.json"]);
});

test("a save reaches nothing outside the folder, and no file in it that isn't an agent", async (t) => {
  const outside = folder({ other: "model: demo\nname: private\n", "pets.json": pets });
  const keys = { ".env": "SHOP=hidden-value\n", "keys.json": { password: "hidden-value" }, "pets.json": pets };
  const site = await served(t, { desk: desk(), ...keys });
  symlinkSync(join(outside, "other.yaml"), site.path("link.yaml"));
  symlinkSync(join(outside, "none.yaml"), site.path("dangling.yaml"));
  symlinkSync(outside, site.path("out"));
  for (const name of ["../a", "a/b", "a\\b", ".env", "a.b", "a".repeat(65)]) refused(await site.put(name, desk()), 400, /name/);
  refused(await site.put("link", desk(), "model: demo\nname: private\n"), 403, /symbolic link/);
  refused(await site.put("dangling", desk()), 409, /nothing was saved/);
  for (const name of ["pets", "DESK"]) refused(await site.put(name, desk()), 403, /Another file/);
  refused(await site.call("GET", "files/keys"), 403, /^(?!.*hidden-value)Mend keys on disk/);

  const away = relative(site.dir, outside);
  for (const path of [`${away}/other.yaml`, join(outside, "pets.json"), "out/other.yaml", "link.yaml", ".env", "none.yaml"]) {
    for (const key of ["agent", "openapi"]) {
      refused(await site.put("new", `model: demo\ntools:\n  - ${key}: ${path}\n`), 422, /^line 3: .*no such YAML or JSON file in the served folder/);
    }
  }
  assert.deepEqual(readdirSync(outside).sort(), ["other.yaml", "pets.json"]);

  const named = `model: demo\ntools:\n  - agent: ${away}/other.yaml\n  - agent: sub/inner.yaml\n`;
  mkdirSync(site.path("sub"));
  writeFileSync(site.path("sub/inner.yaml"), "name: inner\n");
  writeFileSync(site.path("team.yaml"), named);
  assert.equal((await site.put("team", `${named}name: team\n`, named)).status, 200, "what the owner named on disk stays");
});

test("a save grants no origin and moves no secret, even through an agent that calls the saved one", async (t) => {
  const waiting = shop.replaceAll("shop", "later").replace("SHOP", "LATER") + "  - agent: helper.yaml\n";
  const site = await served(t, { shop, waiting, "pets.json": pets });
  const save = (from, to) => site.put("shop", shop.replace(from, to), shop);
  const added = "  - {name: b, http: {url: 'https://other.example/b'}}\n";
  refused(await save(/$/, added), 403, /can't grant https:\/\/other.example/);
  refused(await save(/$/, "  - openapi: pets.json\n"), 403, /can't grant https:\/\/pets.example/);
  await site.call("POST", "grants", { url: "https://other.example" });
  refused(await save("shop.example", "other.example"), 403, /\$\{SHOP\} to a new place/);
  refused(await save("X-Key", "Referer"), 403, /\$\{SHOP\} to a new place/);
  refused(await save("SHOP", "HOME"), 403, /\$\{HOME\} to a new place/);
  refused(await save("demo", "{provider: openai, name: a, base_url: 'https://other.example/v1', api_key: '${OPENAI_API_KEY}'}"), 403, /OPENAI_API_KEY/);
  refused(await site.put("helper", "model: demo\nname: helper\n"), 403, /\$\{LATER\}/);
  assert.equal(site.disk("shop.yaml"), shop);
  assert.equal((await site.put("copy", shop)).status, 200, "a secret may stay where it is");
  assert.equal((await save(/$/, added)).status, 200, "the owner has confirmed that origin");
});

test("a file as Windows saves it is edited in the form and the YAML, runs, and is saved in its own style", { skip }, async (t) => {
  const service = await mock({ replies: ["Done."] });
  t.after(service.stop);
  const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const site = await served(t, { desk: windows(desk(service.model)) });
  const { page, tab, field, holds, state, retype, click, see, send, shot, inspector } = await editing(t, site);
  await state("Saved on disk");
  await field("Instructions").press("End");
  await field("Instructions").pressSequentially(" Be {{tone}}.\nNote: yes ");
  await field("{{tone}}").fill("kind");
  await holds("YAML", "tone: kind");
  await see(/About \d+ tokens, and [1-9]\d+ for the tools/, tab);

  await field("Most turns").fill("");
  await page.waitForFunction((area) => !area.value.includes("turns"), await field("YAML").elementHandle());
  await field("Most turns").fill("6");
  await holds("YAML", "turns: 6 # few");

  await retype("turns: 6", "turn: 7");
  await see(/line 18: Unknown key `turn`/, tab);
  await click("Save");
  await see("Nothing was saved", tab);
  await click("Show the line");
  assert.equal(await field("YAML").evaluate((area) => area.value.slice(area.selectionStart, area.selectionEnd)), "  turn: 7 # few");
  await shot("editor-mistake");
  await retype("turn: 7", "turns: 7");
  await holds("Most turns", "7");

  await click("Chat");
  await see("Be {{tone}}", inspector);
  await send("Go.");
  assert.match((await service.received("/v1/chat", 1)).json.messages[0].content, /^Help. Be kind.\nNote: yes/);
  await page.reload();
  await click("Agent");
  await state("Not saved");
  await field("YAML").press("Control+s");
  await state("Saved on disk");
  const instructions = "|-\n  Help. Be {{tone}}.\n  Note: yes \nvariables:\n  tone: kind";
  assert.equal(site.disk("desk.yaml"), windows(desk(service.model).replace("Help.", instructions).replace("turns: 5", "turns: 7")));
  await shot("editor");
});

test("edits on disk appear live, and what was typed or changed in the tab is kept", { skip }, async (t) => {
  const site = await served(t, { desk: desk() });
  const change = (from, to) => writeFileSync(site.path("desk.yaml"), site.disk("desk.yaml").replace(from, to));
  const app = await open(t, `${site.url}/#token=${site.token}`);
  await app.click("Tools");
  await app.page.getByLabel("Dry run: use mocks").click();
  await app.see("dry run", app.inspector);
  change("Help.", "From the disk.");
  await app.see("From the disk.", app.inspector);
  await app.see("dry run", app.inspector);

  const { tab, holds, state, retype, click, see, shot } = await editor(app);
  await holds("YAML", "From the disk.");
  await retype("# few", "# typed here");
  change("# short", "# typed there");
  await holds("YAML", "# typed there");
  await holds("YAML", "# typed here");
  change("# few", "# typed there too");
  await see("was changed elsewhere", tab);
  await shot("editor-conflict");
  await click("Keep my text");
  await click("Save");
  await state("Saved on disk");
  assert.match(site.disk("desk.yaml"), /typed there\n[^]*# typed here\n$/);
});

test("changes from the Tools tab and the model picker are saved, with references and secrets as written", { skip }, async (t) => {
  const [service, mcp] = await Promise.all([mock({}), modern()]);
  t.after(() => (service.stop(), mcp.stop()));
  const text = `${shop}  - openapi: pets.json # theirs\n  - agent: sub.yaml\n`;
  const site = await served(t, { a: text, "pets.json": pets, sub: "name: sub\nmodel: demo\n" });
  const app = await open(t, `${site.url}/#token=${site.token}`);
  const { page, dialog, click, see, inspector } = app;
  await click("Tools");
  const card = page.locator(".card.named").filter({ has: page.getByRole("heading", { name: /^list/ }) });
  await card.getByRole("button", { name: "Remove" }).click();
  await card.waitFor({ state: "detached" });
  await click("Add a tool");
  await page.getByLabel("Kind").selectOption("MCP server");
  await page.getByRole("textbox", { name: "Server URL" }).fill(mcp.url);
  await click("Save");
  await click("Allow the origin");
  await see("notes_save", inspector);
  await page.getByLabel("Dry run: use mocks").click();
  await see("dry run", inspector);
  const { tab, holds, state } = await editor(app);
  await page.getByTitle("Choose the model").click();
  await dialog.getByLabel("Service").selectOption("Another server");
  await dialog.getByLabel("Base URL").fill(`${service.url}/v1`);
  await dialog.getByLabel("Model name").fill("small");
  await click("Use this model");
  await see("differs in: model, tools", tab);
  await click("Write that into the text");
  await holds("Model", "small");
  await click("Save");
  await see("also after a restart", tab);
  await click("Allow and save");
  await state("Saved on disk");
  const model = `model:\n  api: openai-chat\n  base_url: ${service.url}/v1\n  name: small`;
  assert.equal(site.disk("a.yaml"), `${text.replace("model: demo", model).replace("# theirs\n", "# theirs\n    operations: [add_pet]\n")}  - mcp: ${mcp.url}\n`);
});

test("an empty folder gets its first agent, and a file that doesn't load is mended", { skip }, async (t) => {
  const site = await served(t, {});
  const { page, tab, holds, state, retype, click, see, inspector } = await editing(t, site, { colorScheme: "dark" });
  await click("New agent");
  await click("Create");
  await state("Saved on disk");
  await see("my-agent", inspector);
  writeFileSync(site.path("my-agent.yaml"), "model: demo\ninstructions: [Mended.\n");
  await see(/^line \d/, tab);
  await see("doesn't load", page.getByLabel("Notices"));
  await holds("YAML", "[Mended");
  await retype("[", "");
  await click("Save");
  await see("Mended.", inspector);
  await page.getByLabel("Notices").getByRole("alert").waitFor({ state: "detached" });
});

test("with no folder, agents are duplicated, imported, downloaded and kept in the browser", { skip }, async (t) => {
  const api = await mock({ replies: ["From the import."] });
  t.after(api.stop);
  const { server, ...app } = await example(t, "calculator");
  const { page, tab, field, holds, state, retype, click, see, shot, inspector } = await editor(app);
  await state("An example");
  await click("Duplicate");
  await field("Name of the new file").press("Enter");
  await holds("Name", "calculator-copy");
  await retype("current_time", "current_tme");
  await see(/line 11: .*current_time/, tab);
  await retype("current_tme", "echo # mine");
  await click("Save");
  await state("Saved in this browser");
  await see("echo", inspector);
  const [download] = await Promise.all([page.waitForEvent("download"), click("Download")]);
  assert.equal(download.suggestedFilename(), "calculator-copy.yaml");
  assert.match(readFileSync(await download.path(), "utf8"), /^name: calculator-copy\n[^]*echo # mine\n$/);
  await click("Delete");
  await click("Remove it");
  await page.getByRole("option", { name: "calculator-copy" }).waitFor({ state: "detached" });
  await tab.getByRole("heading", { name: "order-desk.yaml" }).waitFor();

  const buffer = Buffer.from(`\uFEFF${desk(api.model).replaceAll("\n", "\r\n")}`);
  await tab.getByLabel("Import").setInputFiles({ name: "front desk.yml", mimeType: "text/yaml", buffer });
  await click("Create");
  await state("Not saved");
  await click("Save");
  await click("Allow and save");
  await state(/^Saved in this browser$/);
  await see("Help.", inspector);
  await page.setViewportSize({ width: 390, height: 800 });
  await shot("editor-narrow");

  await server.stop();
  const again = await serve({ port: new URL(server.url).port });
  t.after(again.stop);
  const later = await open(t, `${again.url}/#token=${again.token}`, { context: page.context() });
  await later.page.getByRole("combobox", { name: "Agent" }).selectOption("front-desk");
  await later.see("Help.", later.inspector);
  await later.send("Go.");
  await later.see("From the import.", later.chat);
});

test("a change on disk waits for the run under way, and without the token nothing is saved", { skip }, async (t) => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const service = await mock({ replies: [{ text: ["Begun. ", held, "Ended."] }] });
  t.after(service.stop);
  const site = await served(t, { desk: desk(service.model) });
  const app = await open(t, `${site.url}/#token=${site.token}`);
  await app.send("Go.");
  await app.see("Begun.", app.chat);
  const { holds, click, see, chat } = await editor(app);
  writeFileSync(site.path("desk.yaml"), desk(service.model).replace("name: desk", "name: renamed"));
  await holds("Name", "renamed");
  release("");
  await see("renamed", app.inspector);
  await click("Chat");
  await see("Begun. Ended.", chat);

  const locked = await editor(await open(t, site.url));
  await locked.see("Help.", locked.inspector);
  await locked.field("Instructions").fill("Unsaved.");
  await locked.field("Instructions").blur();
  await locked.see("Unsaved.", locked.inspector);
  await locked.field("YAML").press("Control+s");
  await locked.see("To save, open the link", locked.tab.getByRole("alert"));
});

test("on a static site an example is changed, kept and restored", { skip }, async (t) => {
  const origin = await serve();
  const host = createServer(async ({ url }, response) => {
    if (url === "/docs/site.json") return response.end(JSON.stringify({ agents: [{ name: "sums", url: "examples/calculator.yaml" }] }));
    try {
      const file = await fetch(origin.url + url.slice("/docs".length));
      const body = Buffer.from(await file.arrayBuffer());
      response.writeHead(file.status, { "content-type": file.headers.get("content-type") }).end(body);
    } catch {
      response.destroy();
    }
  });
  await once(host.listen(0, "127.0.0.1"), "listening");
  t.after(() => (host.close().closeAllConnections(), origin.stop()));
  const url = `http://127.0.0.1:${host.address().port}/docs/`;
  const { page, field, holds, state, click, see, shot, inspector } = await editor(await open(t, url, { colorScheme: "dark" }));
  await field("YAML").press("Control+End");
  await field("YAML").pressSequentially("  - name: mine\nmock: ok");
  await click("Save");
  await state("Saved in this browser");
  await shot("editor-dark");
  const other = await open(t, url, { context: page.context() });
  await other.see("3 tools", other.inspector);
  await click("Restore the example");
  await click("Remove it");
  await state("An example");
  await holds("Name", "calculator");
  await see("2 tools", inspector);
  await other.see("2 tools", other.inspector);
});

test("init writes a starter that runs and the schema that is served, and overwrites nothing", async (t) => {
  const dir = join(folder(), "new");
  assert.equal((await loopscope(["init", dir])).code, 0);
  assert.match((await loopscope(["run", join(dir, "my-agent.yaml"), "calculate 2 + 3"])).stdout, /5/);
  const [, schema] = /\$schema=(.*)/.exec(readFileSync(join(dir, "my-agent.yaml"), "utf8"));
  const site = await served(t, {});
  assert.deepEqual(await (await fetch(`${site.url}/agent.schema.json`)).json(), JSON.parse(readFileSync(join(dir, schema), "utf8")));
  writeFileSync(join(dir, "my-agent.yaml"), "mine");
  assert.match((await loopscope(["init"], { cwd: dir })).stdout, /Kept .*my-agent.yaml/);
  assert.equal(readFileSync(join(dir, "my-agent.yaml"), "utf8"), "mine");
  assert.match((await loopscope(["completions", "bash"])).stdout, /complete .*loopscope/);
});

test("a model at a service with no preset is named in the form", { skip }, async (t) => {
  const service = await mock();
  t.after(service.stop);
  const site = await served(t, { desk: desk() });
  const { field, holds } = await editing(t, site);
  await field("Model").fill("small");
  await field("Service URL").fill(service.model.base_url);
  await holds("YAML", service.model.base_url);
  assert.match(await field("YAML").inputValue(), /name: small\b/);
});
