import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open, skip } from "./support/browser.mjs";
import { folder, serve } from "./support/server.mjs";
import { exported, fileHost } from "./support/static.mjs";

const names = JSON.parse(readFileSync(new URL("../lessons/index.json", import.meta.url), "utf8"));
let site;
const builtIn = () => (site ??= exported());

const OWN = `title: Our own
agents:
  parrot:
    script: [{say: "<img src=x onerror=alert(1)>"}]
parts:
  - text: "Press Step. <script>alert(1)</script> ![x](/picture.png)"
    say: Hello
`;

async function learn(t, url, options) {
  const opened = await open(t, url, options);
  const { page, click } = opened;
  /** Presses a button that moves the run on, and waits until the loop rests. */
  const press = async (name) => {
    await click(name);
    await page.locator("#step[aria-disabled=false]").waitFor();
  };
  const write = async (text, name = "Send as the model") => {
    await page.getByLabel("What you write").fill(text);
    await press(name);
  };
  const link = (name) => page.getByRole("link", { name, exact: true });
  return { ...opened, press, write, link, prompt: page.getByRole("region", { name: "Prompt" }), checkpoint: page.getByRole("group", { name: "Checkpoint" }) };
}

/**
 * Does the open part from what the screen offers: it follows the part's own solution, and tries each choice in turn.
 * It runs in the page, as there are some hundreds of presses in all. Resolves with the checkpoint's text if that fails.
 */
async function finishPart() {
  const one = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  let moves;
  for (;;) {
    await new Promise((drawn) => setTimeout(drawn));
    if (one("main.reading .bad, .alerts p")) return one(".learn").innerText;
    if (!one("#step[aria-disabled=false]")) continue;
    if (one("#checkpoint p.good")) return "passed";
    if (one("#checkpoint .goals .bad")) return one("main").innerText;
    moves ??= all(".solution li").map((move) => [...move.children].map((it) => it.textContent));
    const [label, text] = moves[0] ?? [];
    const offered = all("#turn button").find((button) => button.textContent === label);
    const choice = one(".choices [aria-disabled=false]");
    const field = one("#turn textarea");
    // The user speaks once the model has asked for a tool.
    if (offered && (!one("#turn .you") || one(".coming"))) {
      if (field) Object.assign(field, { value: text }).dispatchEvent(new Event("input", { bubbles: true }));
      moves.shift();
      offered.click();
    } else if (choice) choice.click();
    else if (one("#step.go")) one("#step").click();
    else return one("main").innerText;
  }
}

for (const [locale, ready] of [["en-GB", "The lessons now work offline"], ["zh-CN", "课程已可离线使用"]]) {
  test(`every lesson can be finished from the export with the network off (${locale})`, { skip }, async (t) => {
    const host = await fileHost(t, await builtIn());
    const { page, see } = await learn(t, `${host.url}/learn/`, { locale, reducedMotion: "reduce" });
    await see(ready);
    assert.deepEqual(host.asked.filter((path) => /shell|llama|emscripten|workbench|loopscope-app|agents\//.test(path)), []);
    host.stop();
    await page.context().setOffline(true);
    await page.goto(`${host.url}/learn/${names[0]}`);
    for (const name of names) {
      await page.waitForURL(`**/learn/${name}`);
      await page.locator(".parts").waitFor();
      for (let left = await page.locator(".parts button").count(); left > 0; left--) {
        assert.equal(await page.evaluate(finishPart), "passed", name);
        await page.locator("#checkpoint .go").dispatchEvent("click");
        await page.locator("#checkpoint p.good").waitFor({ state: "detached" });
      }
    }
    await page.reload();
    await page.locator(".lessons .good").nth(names.length - 1).waitFor();
  });
}

test("a wrong answer fails its checkpoint, a right one passes, and the results are handed in as a link", { skip }, async (t) => {
  const server = await serve();
  t.after(server.stop);
  const { page, click, see, press, write, link, prompt, checkpoint, shot } = await learn(t, `${server.url}/`);
  await link("Learn").click();
  assert.equal(await link("The full loop").getAttribute("href"), `${server.url}/learn/the-loop`);
  await shot("learn-contents");
  await link("The full loop").click();
  await click("Part 3");
  await press("Step");
  await write("Thought: A guess.\nAction: Finish[19 °C]");
  await see("Not passed", checkpoint);
  await shot("learn-failed");

  await press("Try again");
  await press("Step");
  await write("It is warm.");
  await see("it has no Action", prompt.locator(".piece.reflect"));
  await write("Thought: Ask.\nAction: weather[{}]");
  await press("Run");
  await see("weather was not run", prompt.locator(".piece.reflect"));
  await write("Thought: Ask.\nAction: weather[Lima]");
  await press("Run");
  await see("19 °C, fog", prompt.locator(".piece.observe"));
  await shot("learn-playing");
  await write("Thought: Done.\nAction: Finish[19 °C]");
  await see("Checkpoint passed");

  await link("Learn").click();
  await page.getByLabel("Your name").fill("Ada <b>");
  await click("Make a link");
  const teacher = await learn(t, await page.getByLabel("Link to your results").inputValue());
  for (const text of ["Results: Ada <b>", "Part 1: not passed", "Part 3: ✓ passed · misses: 1", "weather[Lima]"]) await teacher.see(text);
});

test("a lesson is predicted, inspected and read as a list, in each layout, and goes on to the playground", { skip }, async (t) => {
  const host = await fileHost(t, await builtIn());
  const { page, click, see, press, node, inspector, chat, shot } = await learn(t, `${host.url}/learn/invented-observation`);
  await press("Step");
  await press("Run");
  await see("model(prompt)", page.locator(".loop [aria-current]"));
  await shot("learn-predict");
  await press("900");
  await see("Not quite");
  await click("12 is more plausible");
  await see("Not right");
  await node("I need the balance").click();
  await see("the model wrote this Observation itself", inspector);
  assert.equal(await inspector.getByRole("button", { name: "Edit and fork" }).count(), 0);
  await click("Show the agent");
  await see("react protocol", inspector);

  await click("Prompt");
  await click("Presenter view");
  await shot("learn-presenter");
  await click("Presenter view");
  await click("List");
  await see(/^Model scripted invented, and cut off.*900/s, page.getByRole("region", { name: "What happened" }));
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 380, height: 740 });
  await shot("learn-narrow");

  await page.getByText("Try a real model").click();
  await click("Open in the playground");
  await see("You have 12.", chat);
});

test("a teacher's lessons come from the served or exported folder, and a new release shows at once", { skip }, async (t) => {
  const server = await serve({ agents: { chat: { model: "demo" } } });
  t.after(server.stop);
  mkdirSync(join(server.dir, "lessons"));
  writeFileSync(join(server.dir, "lessons/Week 1.YML"), `\ufeff${OWN.replaceAll("\n", "\r\n")}`);
  const served = await learn(t, `${server.url}/learn/week-1`);
  await served.press("Run");
  await served.see("Checkpoint passed");

  const dir = await exported(server.dir);
  const host = await fileHost(t, dir, { redirects: false });
  const { page, press, see, link } = await learn(t, `${host.url}/learn/week-1`);
  await press("Run");
  await see("<img src=x", page.getByRole("region", { name: "Prompt" }));
  await see("<script>alert(1)</script>");
  assert.equal(await page.locator("main img").count(), 0);
  await link("Learn").click();
  await see("The lessons now work offline");
  appendFileSync(join(dir, "lessons/week-1.yaml"), "summary: Corrected.");
  await page.reload();
  await see("Corrected.");
});

test("a lesson file becomes a link, and a mistake or a way out is refused with its line", { skip }, async (t) => {
  const host = await fileHost(t, await builtIn());
  const { page, see, link } = await learn(t, `${host.url}/learn/`);
  const choose = (text) => page.getByLabel("Open a lesson file").setInputFiles(join(folder({ own: text }), "own.yaml"));
  await choose(OWN.replace("    say:", "    sya:"));
  await see("own.yaml: line 7: Unknown key `sya`");
  await choose(OWN.replace("parts:", `    tools: [{name: out, http: {url: "${host.url}/out"}}]\nparts:`));
  await see(/line 5: Unknown key `http`.*contacts nothing/);
  await choose(OWN.replace("parts:", "    limits:\n      retries: 1\n      turns: many\nparts:"));
  await see("line 7: Expected a whole number");
  await link("All lessons").click();
  await choose(OWN);
  await page.getByRole("heading", { name: "Our own" }).waitFor();
  const student = await learn(t, page.url());
  await student.press("Run");
  await student.see("Checkpoint passed");
  await student.page.goto(page.url().slice(0, -20));
  await student.see("This link is damaged");
});
