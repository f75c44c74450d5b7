// Times a dataset against a model that answers at once, in the page and on the command line.
//   node bench/evaluate.mjs [CASES]

import { join } from "node:path";
import { mock } from "../tests/support/mock.mjs";
import { loopscope, serve } from "../tests/support/server.mjs";
import { launch } from "./harness/measure.mjs";

const count = Number(process.argv[2] ?? 1000);
const service = await mock({ replies: () => ((service.requests.length = 0), "Hello.") });
const cases = `input,__expected\n${Array.from({ length: count }, (_, at) => `Question ${at + 1},contains:Hello`).join("\n")}`;
const model = { ...service.model, price: { input: 0, output: 0 } };
const server = await serve({ agents: { agent: { name: "agent", instructions: "Help.", model }, "cases.csv": cases } });
const browser = await launch();

for (let run = 0; run < 3; run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(`${server.url}/?page=evaluate#token=${server.token}`);
  await page.getByLabel(/^Open a CSV/).setInputFiles(join(server.dir, "cases.csv"));
  await page.getByText(/^Read [\d,]+ case/).waitFor();
  const timed = await page.getByRole("button", { name: "Run", exact: true }).evaluate(async (button) => {
    const tasks = [];
    new PerformanceObserver((list) => tasks.push(...list.getEntries().map(({ duration }) => duration))).observe({ type: "longtask" });
    const start = performance.now();
    button.click();
    const passed = () => document.querySelector(".scores td:nth-of-type(2)")?.textContent;
    while (!passed() || button.textContent !== "Run") await new Promise((done) => setTimeout(done, 20));
    return `${Math.round(performance.now() - start)} ms, ${passed()} passed, longest task over 50 ms: ${Math.max(0, ...tasks)}`;
  });
  console.log(`page: ${timed}`);
  await page.close();
}
const start = performance.now();
const { stdout } = await loopscope(["eval", "agent.yaml", "cases.csv", "--json"], { cwd: server.dir });
console.log(`command line: ${Math.round(performance.now() - start)} ms, ${JSON.parse(stdout).passed} passed`);
await browser.close();
await server.stop();
service.stop();
