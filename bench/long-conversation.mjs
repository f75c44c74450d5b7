// Makes a long conversation with the binary, and times opening and panning it in the page.
//   node bench/long-conversation.mjs [TURNS]

import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { mock } from "../tests/support/mock.mjs";
import { folder, loopscope, serve } from "../tests/support/server.mjs";
import { launch } from "./harness/measure.mjs";

const turns = Number(process.argv[2] ?? 10_000);
let turn = 0;
const replies = () => {
  service.requests.length = 0;
  return ++turn < turns ? { text: `I will look at order ${turn}.`, calls: [{ name: "look", arguments: { id: turn } }] } : "The last answer.";
};
const service = await mock({ replies });
const tools = [{ name: "look", parameters: { type: "object" }, mock: { status: "shipped", note: "It left the depot. ".repeat(10) } }];
const agent = { model: service.model, tools, limits: { turns }, context: { strategy: "window", messages: 20 } };
const cwd = folder({ agent });
const made = await loopscope(["run", "agent.yaml", "Go.", "--json", "--save", "long.jsonl"], { cwd });
if (made.code !== 0) throw new Error(made.stderr + made.stdout.slice(0, 300));
const file = join(cwd, "long.jsonl");
const entries = readFileSync(file, "utf8").split("\n").filter((line) => line.startsWith('{"id"')).length;
console.log(`${turns} turns, ${entries} entries, ${Math.round(statSync(file).size / turns)} bytes a turn`);

const server = await serve({ agents: { agent } });
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
page.setDefaultTimeout(300_000);
const last = page.locator(".node").getByText("The last answer.");
await page.goto(`${server.url}/#token=${server.token}`);
await page.getByRole("button", { name: "History" }).click();
await page.getByLabel("Import a file").setInputFiles(file);
await page.getByRole("button", { name: "Let it run" }).click();
await last.waitFor();

for (let run = 0; run < 5; run++) {
  await page.getByRole("button", { name: "New", exact: true }).click();
  await page.getByText("Send a message, and each step").waitFor();
  await page.reload();
  await page.getByRole("button", { name: "History" }).click();
  const opened = await page.locator(".item .branch").evaluate(async (item) => {
    const tasks = [];
    new PerformanceObserver((list) => tasks.push(...list.getEntries().map(({ duration }) => duration))).observe({ type: "longtask" });
    const frame = () => new Promise((done) => requestAnimationFrame(done));
    const start = performance.now();
    item.click();
    while (!document.querySelector(".world").textContent.includes("The last answer.")) await frame();
    await frame();
    const openMs = performance.now() - start;
    await new Promise((done) => setTimeout(done, 500));

    const pane = document.querySelector(".canvas .pane");
    const panStart = await frame();
    let now = panStart;
    for (let frames = 0; frames < 300; frames++) {
      pane.scrollBy(0, -30);
      now = await frame();
    }
    return { openMs, fps: 300_000 / (now - panStart), longestTaskMs: Math.max(0, ...tasks), nodes: document.querySelectorAll("*").length };
  });
  console.log(Object.entries(opened).map(([name, value]) => `${name} ${Math.round(value)}`).join(", "));
}
await browser.close();
await server.stop();
service.stop();
