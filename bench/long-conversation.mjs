// Makes a long conversation with the binary, and times opening and panning it in the page.
//   node bench/long-conversation.mjs [TURNS]

import { readFileSync, statSync } from "node:fs";
import { serve } from "../tests/support/server.mjs";
import { longRun } from "./harness/long-run.mjs";
import { launch } from "./harness/measure.mjs";

const turns = Number(process.argv[2] ?? 10_000);
const { service, agent, file } = await longRun(turns);
const entries = readFileSync(file, "utf8").split("\n").filter((line) => line.startsWith('{"id"')).length;
console.log(`${turns} turns, ${entries} entries, ${Math.round(statSync(file).size / turns)} bytes a turn`);

const server = await serve({ agents: { agent } });
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
page.setDefaultTimeout(300_000);
const last = page.locator(".node").getByText(`Answer ${turns}.`);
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
    while (!document.querySelector(".world").textContent.includes("Answer ")) await frame();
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
