// docs/guide-web-developers.md, followed to its end with its own files and commands, and in the page by keyboard alone.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { open, skip } from "./support/browser.mjs";
import { activate, reach, type } from "./support/keyboard.mjs";
import { mock } from "./support/mock.mjs";
import { binary, folder, start } from "./support/server.mjs";
import { until } from "./support/service.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const FIX = "Use only names that filter_products gave.";

/** It guesses a product's name unless it is told not to, and a story uses up the budget. */
function model({ json: { messages } }) {
  const { role, content } = messages.at(-1);
  if (role === "tool") return `The shop says: ${content}`;
  if (/story/.test(content)) return { text: "Once upon a time.", usage: { prompt_tokens: 17_000, completion_tokens: 2000 } };
  if (/under/.test(content)) return { calls: [{ name: "filter_products", arguments: { max: 50 } }] };
  const name = /desk/.test(content) || messages[0].content.includes(FIX) ? "Desk lamp" : "Small lamp";
  return { calls: [{ name: "add_to_cart", arguments: { name } }] };
}

async function freePorts() {
  const probes = [createServer(), createServer()];
  await Promise.all(probes.map((probe) => once(probe.listen(0, "127.0.0.1"), "listening")));
  const ports = probes.map((probe) => probe.address().port);
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return ports;
}

/** Writes the guide's files, with a mock for its model and free ports for its own. `next` runs its next command. */
async function follow(t, service) {
  const [[serverPort, appPort], cwd] = [await freePorts(), folder({ "package.json": { type: "module" } })];
  const guide = readFileSync(join(root, "docs/guide-web-developers.md"), "utf8")
    .replace(/:(7777|5173|4173)\b/g, (_, port) => `:${port === "7777" ? serverPort : appPort}`)
    .replace("ollama/qwen3", JSON.stringify(service.model));
  const commands = [];
  for (const [, language, text] of guide.matchAll(/^```(\w+)\n([^]*?)^```/gm)) {
    if (language === "sh") commands.push(...text.trim().split("\n"));
    else {
      const path = join(cwd, text.split(/\s/)[1]);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
  }
  const env = { LOOPSCOPE_TOKEN: "the-owners-launch-token", NO_COLOR: "1" };
  const programs = {
    loopscope: (args) => [binary, [...args, "--port", `${serverPort}`, "--no-open"]],
    node: ([script, ...args]) => [process.execPath, [script.replace("path/to/loopscope/", root), ...args]],
    npm: (args) => ["npm", [...args, "--offline", "--no-audit", "--no-fund"]],
    npx: ([name, ...args]) => [join(root, "node_modules/.bin", name), args[0] === "build" ? args : [...args, "--port", `${appPort}`]],
  };
  const next = () => {
    const [program, ...args] = commands.shift().split(" ");
    const running = start(...programs[program](args), { cwd, env });
    t.after(running.stop);
    return running;
  };
  const finish = async () => {
    const { code, stderr } = await next().exited;
    assert.equal(code, 0, stderr);
  };
  return { cwd, commands, next, finish, app: `http://localhost:${appPort}/` };
}

async function keys(t, url, options) {
  const tab = await open(t, url, options);
  const { page, composer } = tab;
  return {
    ...tab,
    press: (name) => activate(page, page.getByRole("button", { name, exact: typeof name === "string" })),
    async say(text) {
      await type(page, composer, text);
      await page.keyboard.press("Enter");
    },
    ready: () => tab.see("The agent is ready."),
    items: (name) => page.getByRole("list", { name }).getByRole("listitem").allTextContents(),
  };
}

async function shop({ press, say, see, items, ready, page, shot }, picture) {
  await press("Show lamps under $50");
  await see("The shop says: [");
  await ready();
  assert.deepEqual(await items("Products"), ["Desk lamp, $39"]);
  await say("Add the desk lamp");
  await see("Allow add_to_cart?");
  assert.deepEqual(await items("Cart"), []);
  const canEdit = await page.getByRole("button", { name: "Edit" }).isVisible();
  await shot(picture);
  await press("Allow");
  await see("The shop says: Added.");
  await ready();
  assert.deepEqual(await items("Cart"), ["Desk lamp, $39"]);
  return { canEdit };
}

test("a web developer adds an agent to a Vite app, themes it, publishes it with a budget, and debugs a visitor's run", { skip }, async (t) => {
  const service = await mock({ replies: model });
  t.after(service.stop);
  const { cwd, commands, next, finish, app } = await follow(t, service);

  const server = next();
  const [link, token] = await server.seen(/http:\S+(#token=\S+)(?=\n)/);
  await finish();
  await finish();
  const vite = next();
  await vite.seen(/http:/);
  const developer = await keys(t, app);
  await developer.press("Chat");
  await developer.ready();
  const locked = await developer.composer.elementHandle();
  await developer.page.goto(app + token);
  await developer.page.waitForFunction((composer) => !composer.isConnected, locked);
  assert.deepEqual(await shop(developer, "job-web-developer"), { canEdit: true });
  await developer.page.close();
  await Promise.all([server.stop(), vite.stop()]);

  await finish();
  const [preview, published] = [next(), next()];
  await Promise.all([preview.seen(/http:/), published.seen(/is public/)]);
  assert.deepEqual(commands, []);
  const visitor = await keys(t, app, { viewport: { width: 390, height: 760 }, colorScheme: "dark" });
  await visitor.press("Chat");
  assert.deepEqual(await shop(visitor, "job-web-visitor"), { canEdit: false });
  const colours = (button) => [getComputedStyle(button).backgroundColor, getComputedStyle(button).color];
  assert.deepEqual(await visitor.page.getByRole("button", { name: "Send" }).evaluate(colours), ["rgb(0, 128, 128)", "oklch(1 0 0)"]);
  await visitor.say("Add a small one too");
  await visitor.press("Allow");
  await visitor.see("The shop says: No product");
  await visitor.ready();
  await visitor.say("Tell me a story");
  await visitor.see("Once upon a time.");
  await visitor.ready();
  // The story's cost is counted just after its last word.
  const spent = async () => (await (await fetch(new URL("health", link), { headers: { authorization: `Bearer ${token.slice(7)}` } })).json()).budget.used;
  await until(async () => (await spent()) > 19_000);
  await visitor.say("And another story");
  await visitor.see("Today's budget for this agent is used up.");
  await published.seen(/Visitors are being turned away/);
  await visitor.shot("job-web-budget");

  const owner = await keys(t, link);
  await owner.see("Help the shopper", owner.inspector);
  await owner.press("History");
  await activate(owner.page, owner.dialog.getByRole("button", { name: /Show lamps under/ }));
  await owner.see("Today's budget", owner.chat);
  await owner.press(/add_to_cart Small lamp/);
  await reach(owner.page, owner.node("✕ Failed"));
  await owner.see("No product is called Small lamp.", owner.inspector);
  await reach(owner.page, owner.page.getByRole("listbox", { name: "Steps" }));
  await owner.page.keyboard.press("ArrowLeft");
  await owner.page.keyboard.press("ArrowLeft");
  await owner.press("What the model saw");
  await owner.see("Add a small one too", owner.inspector);
  await owner.shot("job-web-owner");
  await owner.press("Edit and fork");
  await type(owner.page, owner.inspector.getByRole("textbox", { name: "Instructions" }), FIX);
  await owner.press("Apply");
  await owner.see('"name": "Desk lamp"', owner.page.getByRole("group", { name: "Approval" }));
  await owner.press("Allow");
  await owner.chat.getByText("The shop says: Added.").nth(1).waitFor();
  await owner.shot("job-web-fork");
  await visitor.page.reload();
  await visitor.press("Chat");
  await visitor.see("And another story");

  const file = join(cwd, "agents/shop.yaml");
  writeFileSync(file, readFileSync(file, "utf8").replace("Lamp finder", "Lamp expert"));
  await visitor.press("New");
  await visitor.see("Lamp expert");
});
