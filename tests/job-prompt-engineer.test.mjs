// docs/guide-prompt-engineers.md from start to end, by keyboard alone, with that page's own files and commands.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { open, skip } from "./support/browser.mjs";
import { activate, reach, type } from "./support/keyboard.mjs";
import { mock } from "./support/mock.mjs";
import { binary, folder, start } from "./support/server.mjs";

const guide = readFileSync(new URL("../docs/guide-prompt-engineers.md", import.meta.url), "utf8");
const blocks = (language) => [...guide.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, text]) => text);
const [agentFile, apiFile, ownTools] = blocks("yaml");
const [runShop, runServer, evaluate, evaluateBoth] = blocks("sh").join("").trim().split("\n");
const fixed = blocks("text")[0].trim();

/** Something that the guide has the reader type. */
function quoted(text) {
  assert.ok(guide.includes(`\`${text}\``), `The guide doesn't say ${text}`);
  return text;
}

/** A model that looks the order up and refunds it, unless its instructions give a limit that the order is over. */
function clerk({ json: { messages } }) {
  const [instructions, question, order, refund] = messages.filter(({ role }) => role !== "assistant").map(({ content }) => content);
  const call = (name) => ({ calls: [{ name, arguments: { id: /A\d/.exec(question)[0] } }] });
  if (!order) return call("getOrder");
  if (refund) return `That order is ${JSON.parse(refund).status}.`;
  const limit = Number(/over (\d+) days/.exec(instructions)?.[1] ?? Infinity);
  return JSON.parse(order).days_old > limit ? `Sorry, refunds end after ${limit} days.` : call("refundOrder");
}

/** The guide's folder with its shop running, on a free port. */
async function setUp(t) {
  const model = await mock({ replies: clerk });
  const agent = agentFile.replace("ollama/qwen3", JSON.stringify(model.model));
  const dir = folder({ "refunds.yaml": agent, "shop.mjs": blocks("js")[0].replace("8123", "0") });
  const env = { BINARY: binary, PATH: `${dirname(process.execPath)}:${process.env.PATH}` };
  const run = (command) => start("sh", ["-c", `exec ${command.replace(/^loopscope/, '"$BINARY"')}`], { cwd: dir, env });
  const shop = run(runShop);
  t.after(() => (model.stop(), shop.stop()));
  writeFileSync(join(dir, "shop-api.yaml"), apiFile.replace("8123", (await shop.seen(/port (\d+)\n/))[1]));
  const playground = async () => {
    const server = run(`${runServer} --port 0 --no-open`);
    t.after(server.stop);
    return open(t, (await server.seen(/(http:\S+#token=\S+)\n/))[1]);
  };
  return { dir, agent, run, shop, playground, saved: () => readFileSync(join(dir, "refunds.yaml"), "utf8") };
}

function keys({ page, see }) {
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const press = (name, within) => activate(page, button(name, within));
  const card = (name) => page.getByRole("region", { name: "Tools" }).locator(".card").filter({ hasText: name });
  async function save(answer) {
    await page.getByText("Not saved", { exact: true }).waitFor();
    await page.keyboard.press("ControlOrMeta+s");
    if (answer) await press(answer);
    await see("Saved on disk");
  }
  return {
    button,
    press,
    card,
    fill: (name, text, within = page) => type(page, within.getByRole("textbox", { name, exact: true }), text),
    /** Types the start of an option's name. */
    async choose(select, option) {
      await reach(page, select);
      await page.keyboard.type(option);
    },
    save,
    /** Saves the tab's edits, and waits until the open conversation has taken up the new file. */
    async saveEdits(answer) {
      await press("Agent");
      await press("Write that into the text");
      const before = await page.evaluate(() => sessionStorage.getItem("loopscope.edited.refunds"));
      await save(answer);
      await page.waitForFunction((old) => sessionStorage.getItem("loopscope.edited.refunds") !== old, before);
    },
  };
}

test("a prompt engineer imports an API, fixes a prompt by forking, and keeps the case as a test", { skip }, async (t) => {
  const { dir, run, shop, playground, saved } = await setUp(t);
  const app = await playground();
  const { page, see, node, done, shot, chat, inspector } = app;
  const { button, press, card, fill, choose, saveEdits } = keys(app);

  // Import the API, and mock its write.
  await press("Tools");
  await press("Add a tool");
  await choose(page.getByLabel("Kind"), "OpenAPI");
  const chooser = page.waitForEvent("filechooser");
  await activate(page, page.getByLabel(/^An OpenAPI/));
  await (await chooser).setFiles(join(dir, "shop-api.yaml"));
  await see("refundOrder · DELETE");
  await press("Add the picked operations");
  await page.locator(".ask:focus").waitFor();
  await press("Allow the origin");
  await see("DELETE · asks first", card("refundOrder"));
  await activate(page, page.getByLabel(/^Dry run/));
  await see("refused: no mock", card("refundOrder"));
  await press("Edit", card("refundOrder"));
  await fill("Mock for dry runs (YAML or JSON)", quoted("{status: refunded}"));
  await press("Save");
  await see("its mock answers", card("refundOrder"));
  await shot("job-prompts-tools");
  await saveEdits("Allow and save");

  // Find the bad step, and fork there.
  await press("Chat");
  await fill("Message", quoted("Refund order A1"));
  await page.keyboard.press("Enter");
  await see("That order is refunded.", chat);
  await done();
  await reach(page, node(/^Plan/).nth(1));
  await press("What the model saw");
  await see('"days_old":45', inspector);
  await press("Edit and fork");
  await fill("Instructions", fixed, inspector);
  await press("Apply");
  await see("Sorry, refunds end after 30 days.", chat);
  await done();
  await page.getByText(/Instructions: Refuse if it is over/).waitFor({ state: "attached" });
  await shot("job-prompts-fork");

  // Save the case, and compare the prompts.
  await reach(page, node("✓ Done"));
  await press("Save as test case");
  await fill("__expected1 of case 1", quoted("contains:30"));
  await press("Add a case");
  await fill("input of case 2", quoted("Refund order A2"));
  await fill("__expected1 of case 2", quoted("trajectory:tool-used:refundOrder"));
  await shot("job-prompts-cases");
  await press("Variants");
  await press("Add a variant");
  await press("Run");
  await see("are the same agent");
  await choose(page.getByRole("region", { name: "Variant 1" }).getByRole("combobox", { name: "Agent" }), "refunds");
  await button("Start").waitFor({ state: "detached" });
  await press("Run");
  await button("Start").waitFor();
  await shot("job-prompts-variants");
  await press("Start");
  const scores = page.getByRole("region", { name: "Scores" });
  await scores.getByRole("row", { name: /^refunds, as saved mock 50% \S+ 1 1 / }).waitFor();
  await scores.getByRole("row", { name: /^refunds mock 100% \S+ 2 0 0 1 0 / }).waitFor();
  await shot("job-prompts-results");

  await press("Debug");
  await saveEdits();
  assert.ok(saved().includes(fixed));
  assert.doesNotMatch(saved(), /dry_run/);

  // Run the cases from the command line.
  await press("Evaluate");
  await press("Cases");
  const download = page.waitForEvent("download");
  await press("Download the cases");
  await (await download).saveAs(join(dir, (await download).suggestedFilename()));
  const [alone, both] = await Promise.all([run(evaluate).exited, run(evaluateBoth).exited]);
  assert.equal(alone.code, 0, alone.stdout + alone.stderr);
  assert.equal(both.code, 1, both.stderr);
  assert.match(both.stdout, /Refund order A1\n\s+failed +old \(worse\): /);
  assert.match(readFileSync(join(dir, "refunds-cases.csv"), "utf8"), /"not-trajectory:tool-used:refundOrder"/);
  assert.deepEqual([...new Set((await shop.stop()).stdout.match(/^[A-Z]+(?= \/)/gm))], ["GET"]);
});

test("a document that stays in its file keeps its mocks, and a fix made in a failed case's run can be saved", { skip }, async (t) => {
  const { dir, agent, run, playground, saved } = await setUp(t);
  const write = (tools) => writeFileSync(join(dir, "refunds.yaml"), agent + tools);
  writeFileSync(join(dir, ".env"), "SHOP_TOKEN=only-for-this-test\n");
  write(ownTools.replace("refundOrder", "refundOrdre"));
  assert.match((await run("loopscope check refunds.yaml").exited).stderr, /line 8: .*no `refundOrdre`.*`refundOrder`/);
  write(ownTools);
  const app = await playground();
  const { page, see, node, done, shot, inspector } = app;
  const { press, card, fill, save, saveEdits } = keys(app);

  await fill("Message", "Refund order A1");
  await press("Tools");
  await activate(page, page.getByLabel(/^Dry run/));
  await see("its mock answers", card("refundOrder"));
  await press("Edit", card("refundOrder"));
  await fill("Mock for dry runs (YAML or JSON)", "{status: repaid}");
  await press("Save");
  await page.getByLabel(/^Mock for dry runs/).waitFor({ state: "detached" });
  await press("Chat");
  await press("Send");
  await done();
  await saveEdits();
  assert.equal(saved(), agent + ownTools.replace("refunded", "repaid"));
  await done();
  assert.equal(await page.getByText("Agent changed").count(), 0);

  await press("Evaluate");
  await press("Add a case");
  await fill("input of case 1", "Refund order A1");
  await fill("__expected1 of case 1", "contains:30");
  await press("Run");
  await press("Start");
  await activate(page, page.getByRole("button", { name: /Failed/ }));
  await see("has its own copy");
  await done();
  await reach(page, node(/^Plan/).nth(1));
  await press("Edit and fork");
  await fill("Instructions", fixed, inspector);
  await press("Apply");
  await see("with other instructions");
  await shot("job-prompts-copy");
  await page.setViewportSize({ width: 390, height: 800 });
  await press("Workbench");
  await press("Agent");
  await press("Write them into the text");
  await save();
  assert.ok(saved().includes(fixed));
});
